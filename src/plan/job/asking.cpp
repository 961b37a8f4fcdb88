#include <algorithm>
#include <format>

#include "plan/job/policies.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/gcs_store.hpp"
#include "ray/names.hpp"

namespace rayway::plan::job {
namespace {

using namespace std::chrono_literals;
using Kind = ray::Question::Kind;

// Shorter silences are not worth a write.
constexpr base::Duration notable_silence = 1s;
// The operator may have been the one that was away, so it must see a silence for itself.
constexpr base::Duration witnessed_silence = 30s;

// The delay grows with the time already spent, so it adds a fixed share at most.
base::Duration poll_interval(Pass& pass) {
  if (const auto& silent = pass.plan.memory.silent_since) {
    return std::clamp<base::Duration>((pass.now - *silent) / 2, 100ms, 10s);
  }
  const Sight start =
      pass.plan.memory.sights.contains(Sight::ending) ? Sight::ending : Sight::ready;
  // Rayway's submitter polls too, and reports by exiting.
  const base::Duration least = has_running_submitter(pass) ? 500ms : 100ms;
  return std::clamp<base::Duration>((pass.now - pass.since(start)) / 20, least, 3s);
}

bool outlives_head(const ray::Cluster& cluster) {
  if (cluster.is_annotated_true(ray::annotation::keep_head_down)) return false;
  return ray::gcs_store(cluster, ray::ClusterSpec(cluster)) != ray::GcsStore::memory;
}

}  // namespace

bool can_ask(const Pass& pass) { return pass.head != nullptr && !pass.head->ip.empty(); }

void ask_now(Pass& pass, Kind kind) {
  if (pass.plan.memory.asking || !can_ask(pass)) return;
  const ray::ClusterSpec spec(*pass.cluster);
  const bool bound = pass.session && pass.job.status.phase != ray::phase::initializing;
  pass.plan.question = {
      .kind = kind,
      .asked_at = pass.now,
      .head = pass.head->meta.uid,
      .ip = pass.head->ip,
      .proxied_pod = pass.settings.use_api_proxy ? pass.head->name() : "",
      .port = ray::dashboard_port.of(spec.head()),
      .token = ray::HeadAccess::expect(*pass.cluster, spec).token,
      .session = bound ? std::optional(pass.session->name) : std::nullopt,
      .job_id = pass.status.job_id,
      .submission = kind == Kind::submit ? pass.spec.submission(pass.status.job_id) : ""};
}

void poll(Pass& pass, Kind kind) {
  const Memory& memory = pass.plan.memory;
  if (memory.asking || pass.plan.question) return;
  const bool is_new = !memory.last || (kind != Kind::look && memory.last->question.kind != kind);
  if (is_new || pass.has_come(memory.last->answered_at + poll_interval(pass))) ask_now(pass, kind);
}

const ray::Answer* last_answer(const Pass& pass) {
  const auto& last = pass.plan.memory.last;
  const bool current = last && pass.head != nullptr && last->question.head == pass.head->meta.uid;
  return current ? &last->answer : nullptr;
}

const ray::Answer* answer_since(Pass& pass, base::Time time, Kind kind) {
  const ray::Answer* answer = last_answer(pass);
  if (answer != nullptr && pass.plan.memory.last->question.asked_at >= time) return answer;
  ask_now(pass, kind);
  return nullptr;
}

const ray::JobReport* find_report(const Pass& pass) {
  const auto& last = pass.plan.memory.last;
  const bool heard =
      last && last->answer.job && (!pass.session || last->answer.session == pass.session->name);
  const ray::JobReport* report = heard ? &*last->answer.job : nullptr;
  if (report != nullptr && ray::ray_state::is_final(report->state)) return report;
  for (const ray::SubmitterPod* pod : pass.submitter_pods) {
    if (pod->verdict) return &*pod->verdict;
  }
  return report;
}

void take_report(Pass& pass) {
  const ray::JobReport* report = find_report(pass);
  ray::JobStatus& status = pass.status;
  if (report == nullptr || ray::ray_state::is_final(status.ray_state)) return;
  status.ray_state = report->state;
  status.ray_start_time = report->start_time;
  status.ray_end_time = report->end_time;
  if (!status.is_finished()) status.message = report->summary;
}

std::optional<std::string> find_loss(const Pass& pass) {
  if (pass.cluster == nullptr) {
    return std::format("RayCluster {} was deleted", pass.status.cluster_name);
  }
  if (!pass.session && pass.status.ray_state.empty()) return std::nullopt;
  const bool has_head =
      pass.head != nullptr && (!pass.session || pass.session->head == pass.head->meta.uid);
  if (!has_head && !outlives_head(*pass.cluster)) {
    return std::format("the head pod of RayCluster {} was lost", pass.status.cluster_name);
  }
  const ray::Answer* answer = last_answer(pass);
  if (answer == nullptr || !answer->silence.empty()) return std::nullopt;
  if (pass.session && answer->session != pass.session->name) {
    return std::format("the head of RayCluster {} restarted", pass.status.cluster_name);
  }
  // The submitter's word of the end may be newer than the answer.
  const std::string& state = pass.status.ray_state;
  if (!answer->job && !state.empty() && !ray::ray_state::is_final(state))
    return "Ray no longer knows the job";
  return std::nullopt;
}

bool plan_silence(Pass& pass) {
  const Memory& memory = pass.plan.memory;
  ray::JobStatus& status = pass.status;
  if (!memory.silent_since) {
    if (memory.last) status.silent_since.clear();
    return false;
  }
  if (memory.last->answered_at < *memory.silent_since + notable_silence) return false;
  if (status.silent_since.empty()) status.silent_since = base::format_time(*memory.silent_since);
  status.message =
      std::format("the dashboard of RayCluster {} has not answered since {}: {}",
                  status.cluster_name, status.silent_since, memory.last->answer.silence);

  const base::Duration limit = pass.settings.job_silence_limit;
  const base::Time end = std::max(base::parse_time(status.silent_since).value_or(pass.now) + limit,
                                  *memory.silent_since + std::min(limit, witnessed_silence));
  if (memory.last->answered_at < end) return false;
  // Kubernetes takes longer than this to delete a pod whose node is down.
  if (pass.head != nullptr && pass.head->obstacle.reason == "NodeNotReady") {
    fail_for_loss(pass, std::format("the node of head pod {} was lost", pass.head->name()));
  } else {
    fail_attempt(pass, ray::job_reason::silence,
                 status.message + "; let the operator reach the head's dashboard port");
  }
  return true;
}

}  // namespace rayway::plan::job
