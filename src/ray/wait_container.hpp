#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

// Holds the pod annotation `annotation::head_address` as a file.
inline constexpr std::string_view signal_volume_name = "rayway-signal";

// Adds the init container that holds a worker back until its head's GCS answers.
void add_wait_container(json::object& pod_spec, const ClusterSpec& spec, const Group& group,
                        const Settings& settings);

// The step at which that container is stuck, from the end of its log; empty if it names none.
std::string stuck_step(std::string_view log);

}  // namespace rayway::ray
