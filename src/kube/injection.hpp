#pragma once

#include <string_view>

#include "base/json.hpp"

// Live pods into which a service mesh has put its proxy.
namespace rayway::kube {

inline constexpr std::string_view istio_proxy = "istio-proxy";

// The template's first container. A mesh puts its proxy before it, to hold it until that is up.
inline base::JsonView first_container(base::JsonView pod_spec) {
  const std::string_view name = pod_spec["containers"].at(0)["name"].text();
  const bool is_proxy = name == istio_proxy || name == "linkerd-proxy";
  return pod_spec["containers"].at(is_proxy ? 1 : 0);
}

inline bool has_istio_proxy(base::JsonView pod_spec) {
  return pod_spec["containers"].find("name", istio_proxy).present() ||
         pod_spec["initContainers"].find("name", istio_proxy).present();
}

}  // namespace rayway::kube
