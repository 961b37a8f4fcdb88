#include <algorithm>
#include <format>

#include "kube/container.hpp"
#include "ray/change_options.hpp"
#include "ray/drift.hpp"
#include "ray/features.hpp"
#include "ray/scripts.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;

// Kubernetes' own.
constexpr std::int64_t default_grace_seconds = 30;

// kubelet also runs the hook when a probe fails, and a raylet that hangs is not worth the wait.
void lengthen_grace(const PodDraft& draft, std::int64_t from, std::int64_t to) {
  constexpr std::string_view field = "terminationGracePeriodSeconds";
  draft.pod_spec()[field] = to;
  for (const std::string_view probe : {"livenessProbe", "startupProbe"}) {
    if (!draft.ray_container().contains(probe)) continue;
    base::object_at(draft.ray_container(), probe).emplace(field, std::max<std::int64_t>(from, 1));
  }
}

// In the pod it also covers evictions, has Ray's credentials, and needs no operator.
void add_hook(const PodDraft& draft) {
  const auto timeout = ChangeOptions::read(draft.cluster).drain_timeout;
  if (timeout == 0s) return;
  const std::int64_t own =
      draft.group.pod_spec()["terminationGracePeriodSeconds"].integer().value_or(
          default_grace_seconds);
  const std::int64_t grace = std::max<std::int64_t>(own, timeout.value_or(0s).count());
  if (grace != own) lengthen_grace(draft, own, grace);

  json::object& container = draft.ray_container();
  base::object_at(container, "lifecycle")["preStop"] = {
      {"exec", {{"command", json::array{"bash", "-c", drain_script(grace), drain_hook_name}}}}};
  // A recent Ray would begin another drain on SIGTERM, and wait that long for a head that has gone.
  kube::default_env(container, "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "0");
}

}  // namespace

void add_draining(const PodDraft& draft) {
  json::object& annotations = base::object_at(draft.metadata(), "annotations");
  for (const auto& [key, value] : drift_stamp(draft.spec, draft.group)) annotations[key] = value;
  if (!draft.is_head() && !draft.group.ray_container()["lifecycle"]["preStop"].present()) {
    add_hook(draft);
  }
}

void check_draining(const Subject& subject, Problems& problems) {
  const auto check = [&](std::string_view key, auto parse, std::string_view message) {
    const auto given = subject.cluster.annotations.find(key);
    if (given == subject.cluster.annotations.end() || parse(given->second)) return;
    problems.push_back({Problem::Kind::metadata, std::format("metadata.annotations[{}]", key),
                        std::string(message)});
  };
  check(annotation::roll_workers, Share::parse,
        "is no number or percentage; say how many workers to replace at a time, as \"1\" or 25%");
  check(annotation::disruption_budget, Share::parse,
        "is no number or percentage; say how many workers may be down, as \"1\" or 25%");
  check(annotation::worker_drain_timeout, parse_drain_timeout,
        "is not a duration of up to 24h; write it as 10m, 1h30m or a number of seconds");
}

}  // namespace rayway::ray
