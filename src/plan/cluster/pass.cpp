#include "plan/cluster/pass.hpp"

#include <algorithm>

#include "ray/services.hpp"

namespace rayway::plan::cluster {
namespace {

// Found by label, so a Service keeps working after `headService` is given another name.
const ray::Child* find_head_service(const ray::Cluster& cluster, const ray::ClusterSpec& spec,
                                    const Observed& observed) {
  const std::string wanted = ray::head_service_name(cluster, spec);
  const ray::Child* found = nullptr;
  for (const auto& service : observed.services) {
    if (!service->is_head_service || !belongs_to(service->meta, cluster)) continue;
    const bool named = service->meta.key.name == wanted;
    if (named || (found == nullptr && service->meta.controller_uid == cluster.meta.uid)) {
      found = service.get();
    }
  }
  return found;
}

std::string_view noun_of(const ray::Pod& pod) {
  return pod.type == ray::NodeType::head ? head_noun : worker_noun;
}

Memory recall(const Memory& memory, const ray::Cluster& cluster, base::Time now) {
  if (memory.uid != cluster.meta.uid) {
    return {.uid = cluster.meta.uid, .generation = cluster.generation, .status_written_at = now};
  }
  Memory recalled = memory;
  // An edit may be the fix.
  if (std::exchange(recalled.generation, cluster.generation) != cluster.generation) {
    for (auto& [subject, failure] : recalled.failures) failure.retry_at = now;
  }
  return recalled;
}

}  // namespace

Pass::Pass(const ray::Cluster& subject, const ray::Settings& operator_settings,
           const Observed& seen, base::Time time)
    : cluster(subject),
      settings(operator_settings),
      observed(seen),
      now(time),
      spec(cluster),
      census(Census::take(cluster, observed.pods)),
      head_service(find_head_service(cluster, spec, observed)),
      head_service_name(head_service != nullptr ? head_service->meta.key.name
                                                : ray::head_service_name(cluster, spec)),
      plan{.memory = recall(observed.memory, cluster, now)} {
  std::erase_if(plan.memory.doubts, [&](const auto& doubt) {
    return doubt.second.until <= now ||
           (!doubt.second.repeated && census.names.contains(doubt.first));
  });
  for (const auto& [name, doubt] : plan.memory.doubts) {
    holds_epoch = true;
    wake_at(doubt.until);
  }
}

const Failure* Pass::failure_of(const std::string& subject) {
  const auto found = plan.memory.failures.find(subject);
  if (found == plan.memory.failures.end()) return nullptr;
  subjects_.insert(subject);
  return &found->second;
}

bool Pass::may_try(const std::string& subject) {
  const Failure* failure = failure_of(subject);
  if (failure == nullptr || failure->retry_at <= now) return true;
  wake_at(failure->retry_at);
  return false;
}

void Pass::add(Action action) {
  if (may_try(action.subject) && has_room()) plan.actions.push_back(std::move(action));
}

void Pass::add_prerequisite(Action action) {
  if (may_try(action.subject)) {
    plan.prerequisites.push_back(std::move(action));
  } else {
    blocker = failure_of(action.subject);
  }
}

// The uid keeps a late request away from another pod of the same name. The grace period is
// never shortened: a head on an unreachable node may still be running.
void Pass::remove_pod(const ray::Pod& pod, std::string why) {
  add({.verb = Action::Verb::remove,
       .resource = kube::pods,
       .name = pod.name(),
       .body = {{"preconditions", {{"uid", pod.meta.uid}}}},
       .noun = noun_of(pod),
       .subject = "delete pods of " + pod.group,
       .note = std::move(why)});
}

void Pass::annotate_pod(const ray::Pod& pod, json::object annotations) {
  add({.verb = Action::Verb::patch,
       .resource = kube::pods,
       .name = pod.name(),
       .body = {{"metadata", {{"annotations", std::move(annotations)}}}},
       .noun = noun_of(pod),
       .subject = "annotate pods of " + pod.group,
       .quiet = true});
}

void Pass::wake_at(base::Time time) { plan.wake = std::min(plan.wake.value_or(time), time); }

void Pass::drop_obsolete_failures() {
  std::erase_if(plan.memory.failures,
                [&](const auto& entry) { return !subjects_.contains(entry.first); });
}

}  // namespace rayway::plan::cluster
