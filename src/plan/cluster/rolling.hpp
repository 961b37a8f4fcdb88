#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/cluster/pass.hpp"
#include "plan/cluster/replicas.hpp"

// Replaces outdated workers a few at a time. A roll keeps no state: each pass counts the pods.
namespace rayway::plan::cluster {

// Why a roll leaves `worker` alone although it is outdated, and what to do; empty if it does not.
std::string find_roll_hold(const Pass& pass, const ray::Group& group, const ray::Pod& worker);

// Retires the replicas whose turn it is and takes them out of `kept`. `leaving` counts those that
// are on their way out but not yet terminating. Returns how many it has retired.
std::int64_t roll(Pass& pass, const ray::Group& group, std::vector<Replica>& kept,
                  std::int64_t leaving);

}  // namespace rayway::plan::cluster
