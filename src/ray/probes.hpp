#pragma once

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::ray {

// Gives the Ray container the probes that its template lacks. They need no tool in the image
// but bash, which `ray start` runs in anyway.
void add_probes(json::object& container, const Cluster& cluster, const ClusterSpec& spec,
                const Group& group);

}  // namespace rayway::ray
