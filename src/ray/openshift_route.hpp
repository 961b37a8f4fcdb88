#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

// What `enableIngress` makes on OpenShift.
namespace rayway::ray {

inline constexpr kube::Resource openshift_routes{"route.openshift.io/v1", "Route", "routes"};

std::string route_name(const Cluster& cluster);
json::object build_route(const Cluster& cluster, const ClusterSpec& spec,
                         std::string_view head_service);

}  // namespace rayway::ray
