#pragma once

#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

base::StringMap pod_labels(const Cluster& cluster, const Group& group);

// A pod of `group`, without its name and its place in the group. The spec must be valid.
json::object build_pod(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
                       std::string_view head_service, const Settings& settings);

}  // namespace rayway::ray
