#pragma once

#include <string>
#include <string_view>

#include "ray/cluster_spec.hpp"

namespace rayway::ray {

// Names the recipe of `spec_hash`. A hash under any other name is opaque: KubeRay and Rayway
// both stamp such a pod again and leave it running. Change it whenever the recipe changes.
inline constexpr std::string_view spec_hash_version = "rayway-1";

// Moves when an edit calls for new pods under `upgradeStrategy.type: Recreate`.
std::string spec_hash(const ClusterSpec& spec);

}  // namespace rayway::ray
