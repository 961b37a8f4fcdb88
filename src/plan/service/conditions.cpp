#include <algorithm>
#include <format>
#include <set>

#include "base/text.hpp"
#include "plan/service/policies.hpp"
#include "ray/names.hpp"
#include "ray/sleep.hpp"

namespace rayway::plan::service {
namespace {

namespace condition = ray::condition;
namespace reason = ray::service_reason;

// Of the Serve Services that select a cluster with traffic.
std::int64_t count_endpoints(const Pass& pass) {
  const ray::ServiceStatus& status = pass.status;
  std::set<std::string_view> pods;
  for (const auto& service : pass.observed.services) {
    const bool has_traffic =
        service->cluster == status.active.name ||
        (service->cluster == status.pending.name && status.pending.traffic > 0);
    const bool is_main = service->meta.key.name == ray::serve_service_name(pass.service, pass.spec);
    if (status.active.name.empty() || !pass.owns(service->meta) || !(has_traffic || is_main))
      continue;
    for (const auto& slice : pass.observed.endpoints) {
      if (slice->owner == service->meta.key)
        pods.insert(slice->ready_pods.begin(), slice->ready_pods.end());
    }
  }
  return std::ssize(pods);
}

std::string describe_wait(const Pass& pass) {
  const std::string& wait = pass.status.active.name.empty() ? pass.pending.wait : pass.active.wait;
  return wait.empty() ? "the Serve Service lists no ready pod yet" : wait;
}

void report_problems(Pass& pass) {
  const std::string message = ray::describe(pass.problems);
  const kube::Condition* const old = pass.status.conditions.find(condition::ready);
  if (old == nullptr || old->reason != reason::invalid ||
      old->observed_generation != pass.service.generation) {
    const bool metadata = pass.problems.front().kind == ray::Problem::Kind::metadata;
    pass.plan.events.push_back(
        {true, metadata ? "InvalidRayServiceMetadata" : "InvalidRayServiceSpec", message});
  }
  pass.set(condition::ready, false, reason::invalid, message);
}

void check_initializing_timeout(Pass& pass) {
  const auto timeout = pass.spec.initializing_timeout();
  const auto since =
      base::parse_time(pass.status.conditions.find(condition::ready)->last_transition_time);
  if (!timeout || !since || !pass.status.active.name.empty() || !pass.has_come(*since + *timeout)) {
    return;
  }
  const std::string message = std::format(
      "RayService failed to become ready within the configured timeout of {}; delete it and make "
      "it anew",
      std::chrono::ceil<std::chrono::seconds>(*timeout));
  pass.set(condition::ready, false, reason::timed_out, message + ". " + describe_wait(pass));
  pass.plan.events.push_back({true, std::string(reason::timed_out), message});
  pass.status.pending = {};
  pass.status.weighted = false;
}

void set_ready(Pass& pass) {
  ray::ServiceStatus& status = pass.status;
  if (!pass.problems.empty()) return report_problems(pass);
  if (status.endpoints > 0) {
    return pass.set(condition::ready, true, "NonZeroServeEndpoints",
                    "the Serve Service has endpoints");
  }
  const bool was_invalid = status.reason() == reason::invalid;
  if (status.conditions.is_true(condition::ready) || status.reason() == reason::no_endpoints ||
      (was_invalid && !status.active.name.empty())) {
    return pass.set(condition::ready, false, reason::no_endpoints, describe_wait(pass));
  }
  // The time with a bad spec does not count towards the timeout.
  if (was_invalid) status.conditions.remove(condition::ready);
  pass.set(condition::ready, false, reason::initializing, describe_wait(pass));
  check_initializing_timeout(pass);
}

void set_upgrading(Pass& pass) {
  ray::ServiceStatus& status = pass.status;
  if (pass.is_upgrading()) {
    pass.set(condition::upgrading, true, "BothActivePendingClustersExist",
             std::format("RayCluster {} has {}% of the traffic; {}", status.pending.name,
                         status.pending.traffic, pass.progress));
  } else if (!status.active.name.empty()) {
    pass.set(condition::upgrading, false, "NoPendingCluster", "no upgrade is under way");
  } else if (status.reason() != reason::no_endpoints) {
    pass.set(condition::upgrading, false, reason::initializing, "no cluster has served yet");
  } else {
    status.conditions.set({.type = std::string(condition::upgrading),
                           .status = "Unknown",
                           .reason = "NoActiveCluster",
                           .message = "the active cluster is gone; a new one is being made",
                           .observed_generation = pass.service.generation},
                          pass.now);
  }
}

}  // namespace

void plan_conditions(Pass& pass) {
  pass.status.endpoints = count_endpoints(pass);
  set_ready(pass);
  set_upgrading(pass);
  if (pass.service.annotations.contains(ray::annotation::sleep_after)) {
    pass.unapplied.push_back(std::format("A RayService never sleeps; remove the annotation {}",
                                         ray::annotation::sleep_after));
  }
  if (pass.unapplied.empty()) return pass.status.conditions.remove(condition::spec_not_applied);
  pass.set(condition::spec_not_applied, true, "NotApplied", base::join(pass.unapplied, ". "));
}

}  // namespace rayway::plan::service
