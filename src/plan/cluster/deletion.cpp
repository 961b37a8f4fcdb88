#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "kube/finalizers.hpp"
#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/gcs_store.hpp"
#include "ray/template_shape.hpp"

// A deleted cluster's keys are removed from Redis by a Job, once no head can write them again.
// Whatever goes wrong, the deletion ends, with a warning that says what is left.
namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;
using State = ray::CleanupJob::State;

constexpr std::string_view job_noun = "RedisCleanupJob";
// Enough for the quota that the head held to come free.
constexpr base::Duration patience_for_pod = 30s;
constexpr int most_create_attempts = 8;

bool has_finalizer(const Pass& pass) {
  return std::ranges::contains(pass.cluster.finalizers, ray::redis_finalizer);
}

// A service's clusters all get the storage namespace that its spec names.
bool shares_keys_with_successor(const Pass& pass) {
  return !pass.cluster.annotation(ray::annotation::retired_at).empty() &&
         ray::storage_namespace(pass.cluster, pass.spec) != pass.cluster.meta.uid;
}

bool wants_cleaning(const Pass& pass) {
  return pass.settings.clean_redis && !shares_keys_with_successor(pass) &&
         ray::gcs_store(pass.cluster, pass.spec) == ray::GcsStore::redis &&
         !ray::has_local_redis(pass.spec);
}

// Returns whether this is the first try.
bool set_finalizers(Pass& pass, json::array names) {
  Action action = child_action(Action::Verb::patch, ray::clusters, pass.cluster.meta.key.name,
                               {{"metadata",
                                 {{"resourceVersion", std::to_string(pass.cluster.meta.version)},
                                  {"finalizers", std::move(names)}}}});
  action.subject = "finalizer";
  action.quiet = true;
  const bool first = pass.failure_of(action.subject) == nullptr;
  pass.add(std::move(action));
  return first;
}

bool release(Pass& pass) {
  return set_finalizers(pass,
                        kube::without_finalizer(pass.cluster.finalizers, ray::redis_finalizer));
}

void give_up(Pass& pass, std::string_view why) {
  if (!release(pass)) return;
  pass.plan.events.push_back(
      {true, "RedisNotCleaned",
       std::format("the cluster's keys stay in Redis, since {}; delete those that match RAY{}@*",
                   why, ray::storage_namespace(pass.cluster, pass.spec))});
}

base::Duration timeout_of(const ray::Cluster& cluster) {
  const int seconds =
      base::parse_number<int>(cluster.annotation(ray::deletion_timeout_annotation)).value_or(0);
  return seconds > 0 ? std::chrono::seconds(seconds) : 300s;
}

// `kubectl delete --cascade=orphan` means to leave Ray running.
bool is_orphaning(const Pass& pass) {
  return std::ranges::contains(pass.cluster.finalizers, "orphan") ||
         std::ranges::any_of(pass.census.heads, [](const ray::Pod* head) {
           return head->meta.controller_uid.empty();
         });
}

void start_job(Pass& pass, base::Time deadline) {
  Action action = child_action(
      Action::Verb::create, ray::batch_jobs, ray::cleanup_job_name(pass.cluster),
      ray::build_cleanup_job(pass.cluster, pass.spec, pass.settings, deadline - pass.now));
  action.noun = job_noun;
  const Failure* failure = pass.failure_of(action.subject);
  if (failure != nullptr && (failure->message.contains("because it is being terminated") ||
                             failure->attempts >= most_create_attempts)) {
    give_up(pass, "the operator " + failure->message);
  } else {
    pass.add(std::move(action));
  }
}

// A mesh's sidecar can keep the Job's pod running after the cleaning has ended.
State progress_of(const Pass& pass, const ray::CleanupJob& job) {
  for (const auto& pod : pass.observed.pods) {
    if (pod->meta.controller_uid != job.meta.uid || !pod->dead) continue;
    if (pod->obstacle.reason == "Completed") return State::succeeded;
    return job.state == State::succeeded ? job.state : State::failed;
  }
  return job.state;
}

void follow_job(Pass& pass, const ray::CleanupJob& job) {
  const std::string& name = job.meta.key.name;
  const State state = progress_of(pass, job);
  if (state == State::succeeded) {
    release(pass);
  } else if (state == State::failed) {
    give_up(pass, std::format("Job {} failed", name));
  } else if (state == State::no_pod && pass.now >= job.created + patience_for_pod) {
    give_up(pass, std::format("Job {} cannot make its pod (its events say why)", name));
  } else if (state == State::no_pod) {
    pass.wake_at(job.created + patience_for_pod);
  }
}

void clean(Pass& pass, base::Time deadline) {
  const Census& census = pass.census;
  for (const Pods& pods : {census.heads, census.all_workers()}) {
    for (const ray::Pod* pod : pods) pass.remove_pod(*pod, "the cluster is deleted");
  }
  if (!census.heads.empty() || !census.lingering_heads.empty()) return;
  const auto job = std::ranges::find(pass.observed.cleanups, ray::cleanup_job_name(pass.cluster),
                                     [](const auto& found) { return found->meta.key.name; });
  if (job == pass.observed.cleanups.end()) {
    start_job(pass, deadline);
  } else if ((*job)->cluster_uid == pass.cluster.meta.uid) {
    follow_job(pass, **job);
  } else if (!(*job)->meta.terminating) {
    pass.add(child_action(
        Action::Verb::remove, ray::batch_jobs, (*job)->meta.key.name,
        {{"preconditions", {{"uid", (*job)->meta.uid}}}, {"propagationPolicy", "Background"}}));
  }
}

}  // namespace

bool plan_finalizer(Pass& pass) {
  return !has_finalizer(pass) && wants_cleaning(pass) &&
         set_finalizers(pass, kube::with_finalizer(pass.cluster.finalizers, ray::redis_finalizer));
}

void plan_deletion(Pass& pass) {
  if (!has_finalizer(pass)) return;
  const base::Duration timeout = timeout_of(pass.cluster);
  const base::Time deadline = pass.cluster.deletion_time.value_or(pass.now) + timeout;
  const ray::Group& head = pass.spec.head();
  if (!wants_cleaning(pass)) {
    release(pass);
  } else if (is_orphaning(pass)) {
    give_up(pass, "its pods are left running");
  } else if (!head.ray_container().present() || ray::find_misshapen(head.spec["template"])) {
    give_up(pass, "the head's template cannot be used");
  } else if (pass.now >= deadline) {
    give_up(pass, std::format("they were not removed within {} ({})",
                              std::chrono::floor<std::chrono::seconds>(timeout),
                              ray::deletion_timeout_annotation));
  } else {
    pass.wake_at(deadline);
    clean(pass, deadline);
  }
}

}  // namespace rayway::plan::cluster
