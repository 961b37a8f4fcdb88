#include <algorithm>
#include <format>
#include <map>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "kube/children.hpp"
#include "plan/job/policies.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/job/children.hpp"
#include "ray/job/validation.hpp"
#include "ray/names.hpp"

namespace rayway::plan::job {
namespace {

namespace phase = ray::phase;
namespace reason = ray::job_reason;
using Mode = ray::SubmissionMode;

// The version differs for each attempt.
std::string draw_name(const ray::Job& job, std::string_view use) {
  const std::string seed = std::format("{}/{}/{}", job.meta.uid, job.meta.version, use);
  return job.stem() + "-" + kube::name_suffix(base::fingerprint(seed));
}

std::string find_problems(const Pass& pass) {
  return ray::describe(ray::validate(pass.job, pass.spec, pass.settings));
}

void begin_attempt(Pass& pass) {
  const ray::JobSpec& spec = pass.spec;
  const std::string given_id = spec["jobId"].string();
  pass.status = {.phase = std::string(phase::initializing),
                 .job_id = given_id.empty() ? draw_name(pass.job, "id") : given_id,
                 .cluster_name = spec.shares_cluster() ? std::string(spec.selected_cluster())
                                                       : draw_name(pass.job, "cluster"),
                 .start_time = base::format_time(pass.now),
                 .succeeded = pass.status.succeeded,
                 .failed = pass.status.failed};
  if (spec.mode() == Mode::interactive) pass.status.job_id.clear();
}

void plan_missing_cluster(Pass& pass) {
  const std::string& name = pass.status.cluster_name;
  std::string& message = pass.status.message;
  if (pass.spec.shares_cluster()) {
    message = std::format("RayCluster {} does not exist; create it", name);
    if (message != pass.job.status.message) {
      pass.plan.events.push_back({true, "RayClusterNotFound", message});
    }
    return;
  }
  message = find_problems(pass);
  if (!message.empty()) return;
  json::object body = ray::build_job_cluster(pass.job, pass.spec, pass.settings);
  const ray::Cluster planned = ray::Cluster::read(json::value(body));
  if (auto wait = ensure_gang(pass, &planned)) {
    message = std::move(*wait);
    return;
  }
  message = pass.add({.resource = ray::clusters, .name = name, .body = std::move(body)});
}

bool has_minimum_ready(const Pass& pass, const ray::ClusterSpec& spec) {
  std::map<std::string_view, std::int64_t> ready;
  for (const auto& pod : pass.observed.pods) {
    if (pod->ready && !pod->meta.terminating && pod->type == ray::NodeType::worker) {
      ++ready[pod->group];
    }
  }
  return std::ranges::all_of(spec.workers(), [&](const ray::Group& group) {
    return ready[group.name] >= std::min(group.min_replicas * group.hosts, group.wanted_pods());
  });
}

bool is_cluster_ready(const Pass& pass, const ray::ClusterSpec& spec) {
  if (!can_ask(pass) || !pass.head->ready || pass.head->meta.terminating ||
      pass.cluster->meta.terminating || spec["suspend"].is_true()) {
    return false;
  }
  const auto early = pass.job.annotations.find(ray::annotation::start_at_minimum);
  const bool starts_early =
      early != pass.job.annotations.end() && base::equals_ignoring_case(early->second, "true");
  return pass.cluster->status.state == "ready" || (starts_early && has_minimum_ready(pass, spec));
}

// Before that, a submitter could take the room that one of them needs.
bool are_pods_placed(const Pass& pass, const ray::ClusterSpec& spec) {
  const auto placed = std::ranges::count_if(pass.observed.pods, [](const auto& pod) {
    return !pod->node.empty() && !pod->meta.terminating;
  });
  return pass.head != nullptr && placed > spec.wanted_workers();
}

std::string describe_wait(const ray::Cluster& cluster) {
  const kube::Condition* ready = cluster.status.conditions.find(ray::condition::ready);
  const bool explained = ready != nullptr && ready->status != "True" && !ready->message.empty();
  return std::format("Waiting for RayCluster {}{}", cluster.meta.key.name,
                     explained ? ": " + ready->message : "");
}

// True once the session of the present head is stored.
bool secure_session(Pass& pass) {
  if (plan_silence(pass)) return false;
  const ray::Answer* answer = answer_since(pass, pass.since(Sight::ready));
  if (answer == nullptr) return false;
  if (!answer->silence.empty()) {
    poll(pass, ray::Question::Kind::look);
    return false;
  }
  if (pass.session && pass.session->name == answer->session &&
      pass.session->head == pass.head->meta.uid) {
    return true;
  }
  // Only KubeRay starts a submitter before the session is saved.
  const bool may_be_ours =
      pass.session || (pass.submitter != nullptr && pass.submitter->attempt.empty());
  if (answer->job && !may_be_ours) {
    fail_attempt(pass, reason::submission_failed,
                 std::format("RayCluster {} already has a job with the id {}; remove spec.jobId, "
                             "or choose another",
                             pass.status.cluster_name, pass.status.job_id));
  } else {
    save_session(pass, answer->session);
  }
  return false;
}

void enter(Pass& pass, std::string_view next) {
  pass.status.phase = next;
  pass.status.message.clear();
  pass.status.dashboard_url = ray::dashboard_url(*pass.cluster, pass.settings);
}

void plan_ready_cluster(Pass& pass) {
  if (pass.spec.mode() == Mode::interactive) return enter(pass, phase::waiting);
  if (!pass.spec.has_own_submitter() && base::trim(pass.spec["entrypoint"].text()).empty()) {
    return fail_attempt(pass, reason::submission_failed,
                        "spec.entrypoint is empty; set it to the command that starts the job");
  }
  if (!secure_session(pass)) return;
  // It is never made again, so it must exist before the status says that it may have run.
  if (pass.spec.has_own_submitter() && pass.submitter == nullptr) {
    pass.status.message = ensure_submitter(pass);
    return;
  }
  enter(pass, phase::running);
}

}  // namespace

void plan_start(Pass& pass) {
  ray::JobStatus& status = pass.status;
  // KubeRay, which sets no generation, also refuses jobs that have run.
  if (status.phase == phase::invalid && status.observed_generation == 0) return;
  const bool suspended = pass.spec["suspend"].is_true();
  if (status.phase == phase::suspended && suspended) return;

  if (std::string problems = find_problems(pass); !problems.empty()) {
    if (problems != status.message)
      pass.plan.events.push_back({true, "InvalidRayJobSpec", problems});
    status.phase = status.reason = phase::invalid;
    status.message = std::move(problems);
  } else if (suspended) {
    status = {.phase = std::string(phase::suspended),
              .succeeded = status.succeeded,
              .failed = status.failed};
  } else if (ensure_metadata(pass)) {
    begin_attempt(pass);
    note_idle_labels(pass);
  }
}

void plan_initializing(Pass& pass) {
  if (plan_interruption(pass)) return;
  if (pass.cluster == nullptr) return plan_missing_cluster(pass);
  const bool has_sidecar = pass.spec.mode() == Mode::sidecar;
  if (has_sidecar && pass.head == nullptr &&
      pass.cluster->status.conditions.is_true(ray::condition::provisioned)) {
    return fail_attempt(pass, reason::submission_failed, "the head pod was lost before the start");
  }
  if (!pass.spec.has_own_submitter() && has_submitter_failed(pass)) {
    return fail_attempt(pass, reason::submission_failed, *find_submitter_end(pass));
  }

  const ray::ClusterSpec spec(*pass.cluster);
  const bool ready = is_cluster_ready(pass, spec);
  // Its image is pulled, and its container started, while Ray starts.
  if (!pass.spec.has_own_submitter() && (ready || are_pods_placed(pass, spec))) {
    ensure_submitter(pass);
  }
  if (ready) return plan_ready_cluster(pass);
  pass.plan.memory.sights.erase(Sight::ready);
  pass.plan.memory.silent_since.reset();
  pass.status.silent_since.clear();
  pass.status.message = describe_wait(*pass.cluster);
}

void plan_waiting(Pass& pass) {
  if (plan_interruption(pass)) return;
  if (pass.cluster == nullptr) {
    return fail_attempt(pass, reason::submission_failed,
                        std::format("RayCluster {} was deleted", pass.status.cluster_name));
  }
  pass.status.job_id = pass.spec["jobId"].text();
  if (!pass.status.job_id.empty()) return enter(pass, phase::running);
  pass.status.message = "Submit the job, then set spec.jobId to its submission id";
}

}  // namespace rayway::plan::job
