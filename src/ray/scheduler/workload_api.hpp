#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/json.hpp"
#include "kube/resource.hpp"

// Kubernetes' own gang scheduling. Neither kind's spec can be changed.
namespace rayway::ray {

inline constexpr kube::Resource workloads{"scheduling.k8s.io/v1alpha2", "Workload", "workloads"};
inline constexpr kube::Resource workload_pod_groups{"scheduling.k8s.io/v1alpha2", "PodGroup",
                                                    "podgroups"};
// Kubernetes keeps it on a PodGroup while a pod names that group.
inline constexpr std::string_view pod_group_protection = "scheduling.k8s.io/podgroup-protection";

// Of a Workload or a PodGroup.
std::optional<std::int64_t> min_count_of(base::JsonView object);

}  // namespace rayway::ray
