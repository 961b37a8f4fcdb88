#include "ray/resources.hpp"

#include <algorithm>

namespace rayway::ray {
namespace {

void add(ResourceTotals& totals, std::string_view name, const kube::Quantity& amount) {
  if (name == "cpu") totals.cpu += amount;
  if (name == "memory") totals.memory += amount;
  if (name == tpu_resource) totals.tpu += amount;
  if (is_gpu_resource(name)) totals.gpu += amount;
}

void add_group(ResourceTotals& totals, const Group& group) {
  if (group.suspended) return;
  const std::int64_t pods = std::max<std::int64_t>(0, group.replicas) * group.hosts;
  for (const base::JsonView container : group.pod_spec()["containers"].items()) {
    const base::JsonView requests = container["resources"]["requests"];
    for (const auto& [name, amount] : requests.members()) {
      add(totals, name, kube::Quantity::read(amount) * pods);
    }
    for (const auto& [name, amount] : container["resources"]["limits"].members()) {
      if (!requests[name].present()) add(totals, name, kube::Quantity::read(amount) * pods);
    }
  }
}

}  // namespace

bool is_gpu_resource(std::string_view name) {
  return name.ends_with("gpu") || name.starts_with("nvidia.com/mig-");
}

ResourceTotals desired_resources(const ClusterSpec& spec) {
  ResourceTotals totals;
  add_group(totals, spec.head());
  for (const Group& group : spec.workers()) add_group(totals, group);
  return totals;
}

}  // namespace rayway::ray
