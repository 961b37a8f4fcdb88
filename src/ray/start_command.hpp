#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

// The head's GCS port as shell text, since start parameters are shell text.
std::string gcs_port_text(const ClusterSpec& spec);

// The `ray start` line of a group's pods. `head_host` is the head Service's full name.
// `overrides` replace the group's start parameters.
std::string start_command(const ClusterSpec& spec, const Group& group, std::string_view head_host,
                          base::StringMap overrides);

// Makes `container` run `script` in bash.
void run_in_shell(json::object& container, std::string_view script, const Settings& settings);

}  // namespace rayway::ray
