#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

// One NetworkPolicy for the head and one for each worker group.
namespace rayway::ray {

inline constexpr kube::Resource network_policies{"networking.k8s.io/v1", "NetworkPolicy",
                                                 "networkpolicies"};

namespace label {
// On a submitter's pod: the cluster that it calls. Ray's autoscaler would choke on ray.io/cluster.
inline constexpr std::string_view submits_to = "rayway.dev/submits-to";
}  // namespace label

bool denies_ingress(const ClusterSpec& spec);
bool denies_egress(const ClusterSpec& spec);

std::string network_policy_name(const Cluster& cluster, NodeType type, std::string_view group);
json::object build_network_policy(const Cluster& cluster, const ClusterSpec& spec,
                                  const Group& group, const Settings& settings);

}  // namespace rayway::ray
