#pragma once

#include <map>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "plan/cluster/plan.hpp"

namespace rayway::plan::cluster {

using Pods = std::vector<const ray::Pod*>;

// An object without a controller counts as the cluster's, as in KubeRay.
bool belongs_to(const kube::Meta& child, const ray::Cluster& cluster);

// A cluster's pods, sorted by role. It borrows from `Observed`.
struct Census {
  // Neither list holds a terminating pod.
  Pods heads;
  std::map<std::string_view, Pods> workers;
  Pods terminating;
  // Heads that may still run Ray behind the head Service: those that are terminating, and those
  // of another owner, such as an earlier cluster of the same name.
  Pods lingering_heads;
  std::unordered_set<std::string_view> names;

  static Census take(const ray::Cluster& cluster, const Refs<ray::Pod>& pods);

  // The head, unless there is none or more than one.
  [[nodiscard]] const ray::Pod* head() const { return heads.size() == 1 ? heads.front() : nullptr; }
  [[nodiscard]] const Pods& group(std::string_view name) const;
  [[nodiscard]] Pods all_workers() const;
  [[nodiscard]] std::size_t size() const;
};

}  // namespace rayway::plan::cluster
