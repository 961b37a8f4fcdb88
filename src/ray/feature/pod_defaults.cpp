#include <algorithm>
#include <array>

#include "ray/features.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

// What Rayway sets only for want of a better value. Its other variables follow from the spec.
constexpr auto suggested = std::to_array<std::string_view>(
    {"RAY_ADDRESS", "RAY_PORT", "RAY_NUM_REDIS_GET_RETRIES", "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE",
     "RAY_USAGE_STATS_KUBERAY_IN_USE", "RAY_timeout_ms_task_wait_for_death_info",
     "RAY_gcs_server_request_timeout_seconds", "RAY_SERVE_KV_TIMEOUT_S",
     "RAY_gcs_rpc_server_reconnect_timeout_s"});

void add_variables(const PodDraft& draft, JsonView variables) {
  json::array& env = base::array_at(draft.ray_container(), "env");
  const JsonView own = draft.group.ray_container()["env"];
  for (const JsonView variable : variables.items()) {
    const std::string_view name = variable["name"].text();
    if (own.find("name", name).present()) continue;
    auto* const made =
        std::ranges::find_if(env, [&](JsonView other) { return other["name"].text() == name; });
    if (made == env.end()) {
      env.push_back(variable.value());
    } else if (std::ranges::contains(suggested, name)) {
      *made = variable.value();
    }
  }
}

void add_sidecars(const PodDraft& draft, JsonView sidecars) {
  for (const JsonView sidecar : sidecars.items()) {
    const auto is_taken = [&](std::string_view list) {
      const json::value* const containers = draft.pod_spec().if_contains(list);
      return containers != nullptr &&
             JsonView(*containers).find("name", sidecar["name"].text()).present();
    };
    if (is_taken("containers") || is_taken("initContainers")) continue;
    base::array_at(draft.pod_spec(), "containers").push_back(sidecar.value());
  }
}

}  // namespace

void add_pod_defaults(const PodDraft& draft) {
  if (draft.settings.pod_defaults.empty()) return;
  const json::value tree = base::parse_json(draft.settings.pod_defaults).value_or(nullptr);
  const JsonView defaults = tree;
  add_variables(draft, defaults["defaultContainerEnvs"]);
  add_sidecars(draft,
               defaults[draft.is_head() ? "headSidecarContainers" : "workerSidecarContainers"]);
  for (const auto& [part, key] : {std::pair{"labels", "defaultPodLabels"},
                                  std::pair{"annotations", "defaultPodAnnotations"}}) {
    for (const auto& [name, value] : defaults[key].string_map()) {
      base::object_at(draft.metadata(), part).emplace(name, value);
    }
  }
}

}  // namespace rayway::ray
