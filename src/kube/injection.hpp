#pragma once

#include <algorithm>
#include <string_view>

#include "base/json.hpp"

// Live pods into which a service mesh has put its proxy.
namespace rayway::kube {

inline bool is_mesh_proxy(base::JsonView container) {
  const std::string_view name = container["name"].text();
  return name == "istio-proxy" || name == "linkerd-proxy";
}

// The template's first container. A mesh puts its proxy before it, to hold it until that is up.
inline base::JsonView first_container(base::JsonView pod_spec) {
  return pod_spec["containers"].at(is_mesh_proxy(pod_spec["containers"].at(0)) ? 1 : 0);
}

inline bool has_mesh_proxy(base::JsonView pod_spec) {
  return std::ranges::any_of(pod_spec["containers"].items(), is_mesh_proxy) ||
         std::ranges::any_of(pod_spec["initContainers"].items(), is_mesh_proxy);
}

}  // namespace rayway::kube
