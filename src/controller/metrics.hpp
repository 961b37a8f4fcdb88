#pragma once

#include <string>

#include "client/api.hpp"
#include "controller/cluster_controller.hpp"

namespace rayway::controller {

// Prometheus text under the names that KubeRay and its Go libraries use.
std::string render_metrics(const ClusterController& clusters, const client::Api& api, bool leading);

}  // namespace rayway::controller
