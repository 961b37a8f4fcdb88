#pragma once

#include <string_view>

#include "kube/quantity.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::ray {

inline constexpr std::string_view tpu_resource = "google.com/tpu";

// Any vendor's GPU, or a slice of one.
bool is_gpu_resource(std::string_view name);

struct ResourceTotals {
  kube::Quantity cpu;
  kube::Quantity memory;
  kube::Quantity gpu;
  kube::Quantity tpu;
};

// What the templates request over the head and `replicas`, as the status reports it.
ResourceTotals desired_resources(const ClusterSpec& spec);

}  // namespace rayway::ray
