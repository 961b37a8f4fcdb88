#pragma once

#include "base/json.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::ray {

// Lets `sidecar` into Ray's /tmp/ray, wherever the user keeps that. It is not in the pod yet.
void share_session_folder(json::object& pod_spec, json::object& sidecar, const Group& group);

}  // namespace rayway::ray
