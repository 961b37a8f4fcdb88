#pragma once

#include <string>
#include <string_view>

#include "kube/meta.hpp"

namespace rayway::kube {

// A namespaced kind of the Kubernetes API.
struct Resource {
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;

  // The collection in one namespace, or in all of them if `ns` is empty.
  [[nodiscard]] std::string path(std::string_view ns) const;
  [[nodiscard]] std::string path(const Key& key) const;

  bool operator==(const Resource&) const = default;
};

inline constexpr Resource pods{"v1", "Pod", "pods"};
inline constexpr Resource services{"v1", "Service", "services"};
inline constexpr Resource secrets{"v1", "Secret", "secrets"};
inline constexpr Resource events{"v1", "Event", "events"};
inline constexpr Resource service_accounts{"v1", "ServiceAccount", "serviceaccounts"};
inline constexpr Resource roles{"rbac.authorization.k8s.io/v1", "Role", "roles"};
inline constexpr Resource role_bindings{"rbac.authorization.k8s.io/v1", "RoleBinding",
                                        "rolebindings"};
inline constexpr Resource ingresses{"networking.k8s.io/v1", "Ingress", "ingresses"};
inline constexpr Resource endpoint_slices{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices"};
inline constexpr Resource leases{"coordination.k8s.io/v1", "Lease", "leases"};

}  // namespace rayway::kube
