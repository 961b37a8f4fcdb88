#pragma once

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

// Ray's own autoscaler runs beside the head and edits the RayCluster.
namespace rayway::ray {

// Adds the sidecar to a head pod.
void add_autoscaler(json::object& pod_spec, const Cluster& cluster, const ClusterSpec& spec,
                    const Settings& settings);

// Whether the operator makes the head's ServiceAccount; otherwise the template names one.
bool needs_service_account(const ClusterSpec& spec);
json::object build_service_account(const Cluster& cluster);
json::object build_role(const Cluster& cluster);
json::object build_role_binding(const Cluster& cluster, const ClusterSpec& spec);

}  // namespace rayway::ray
