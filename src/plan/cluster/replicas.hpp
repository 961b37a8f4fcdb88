#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "plan/cluster/census.hpp"

namespace rayway::plan::cluster {

// The pods that are made and removed together: one, or each host of a multi-host replica.
struct Replica {
  std::string_view name;
  std::optional<std::int32_t> index;
  Pods pods;
};

// Pods that name no replica, as older operators made them, are bundled in the order given.
std::vector<Replica> gather_replicas(const Pods& pods, std::int64_t hosts);

// Puts first the replicas that a scale-down should keep: the furthest along, then the lowest.
void rank_replicas(std::vector<Replica>& replicas);

}  // namespace rayway::plan::cluster
