#pragma once

#include "plan/cluster/pass.hpp"
#include "ray/cluster_status.hpp"

// The plain fields of a status.
namespace rayway::plan::cluster {

// Counts and amounts that the spec asks for.
void summarise_spec(ray::ClusterStatus& status, const ray::ClusterSpec& spec);
// Counts, names and addresses of what exists.
void summarise_children(ray::ClusterStatus& status, const Pass& pass);

}  // namespace rayway::plan::cluster
