#pragma once

#include <string>
#include <string_view>

#include "ray/cluster_spec.hpp"

namespace rayway::ray {

// Names the recipe of `spec_hash`. A hash under any other name is opaque: KubeRay and Rayway
// both stamp such a pod again and leave it running. Change it whenever the recipe changes.
inline constexpr std::string_view spec_hash_version = "rayway-1";

// Moves with any edit but scaling.
std::string spec_hash(const ClusterSpec& spec);
// Moves when an edit calls for new pods under `upgradeStrategy.type: Recreate`. It is `spec_hash`
// without Kueue's labels and annotations in the templates.
std::string recreate_hash(const ClusterSpec& spec);

// Starts each `group_hash`, and changes with its recipe. A pod with another counts as having none.
inline constexpr std::string_view group_hash_prefix = "1-";

// Moves when an edit changes the pods of `group`.
std::string group_hash(const ClusterSpec& spec, const Group& group);

}  // namespace rayway::ray
