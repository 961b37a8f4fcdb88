#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ray/cluster.hpp"

namespace rayway::ray {

inline constexpr kube::Resource disruption_budgets{"policy/v1", "PodDisruptionBudget",
                                                   "poddisruptionbudgets"};

std::string disruption_budget_name(const Cluster& cluster);
// For all `wanted` workers together. Nothing if the cluster asks for none, or all may be down.
std::optional<json::object> build_disruption_budget(const Cluster& cluster, std::int64_t wanted);

}  // namespace rayway::ray
