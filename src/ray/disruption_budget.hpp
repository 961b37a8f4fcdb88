#pragma once

#include <optional>
#include <string>

#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::ray {

inline constexpr kube::Resource disruption_budgets{"policy/v1", "PodDisruptionBudget",
                                                   "poddisruptionbudgets"};

std::string disruption_budget_name(const Cluster& cluster);
// For all workers together. Nothing if the cluster asks for none, or all may be down.
std::optional<json::object> build_disruption_budget(const Cluster& cluster,
                                                    const ClusterSpec& spec);

}  // namespace rayway::ray
