#include <algorithm>

#include "kube/container.hpp"
#include "ray/change_options.hpp"
#include "ray/drift.hpp"
#include "ray/features.hpp"
#include "ray/scripts.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;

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
  // A recent Ray would begin a drain of its own on SIGTERM, and wait for a head that has gone.
  kube::default_env(draft.ray_container(), "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "0");
  const auto timeout = ChangeOptions::read(draft.cluster).drain_timeout;
  if (timeout == 0s) return;
  const std::int64_t own = own_grace_period(draft.group.pod_spec()).count();
  const std::int64_t grace = std::max<std::int64_t>(own, timeout.value_or(0s).count());
  if (grace != own) lengthen_grace(draft, own, grace);

  // Serve stops replicas ahead of the deadline, so none is given that a later annotation is likely
  // to move. A service's cluster keeps the annotations that it was made with.
  const bool is_final = timeout || draft.cluster.origin_kind == serve_services.kind;
  const json::array command{"bash", "-c", drain_script(is_final ? grace : 0), drain_hook_name};
  base::object_at(draft.ray_container(),
                  "lifecycle")["preStop"] = {{"exec", {{"command", command}}}};
}

}  // namespace

void add_draining(const PodDraft& draft) {
  json::object& annotations = base::object_at(draft.metadata(), "annotations");
  for (const auto& [key, value] : drift_stamp(draft.spec, draft.group)) annotations[key] = value;
  if (!draft.is_head() && !draft.group.ray_container()["lifecycle"]["preStop"].present()) {
    add_hook(draft);
  }
}

}  // namespace rayway::ray
