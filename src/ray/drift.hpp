#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/pod.hpp"

// Whether a pod is what the spec would make now, and whether it is safe to make it so.
namespace rayway::ray {

namespace annotation {
inline constexpr std::string_view group_hash = "rayway.dev/group-hash";
// `spec.rayVersion` when the head was made.
inline constexpr std::string_view declared_version = "rayway.dev/ray-version";
}  // namespace annotation

namespace condition {
inline constexpr std::string_view pods_outdated = "PodsOutdated";
}

// The reasons of that condition.
namespace outdated {
inline constexpr std::string_view spec_changed = "SpecChanged";
inline constexpr std::string_view rolling = "Rolling";
inline constexpr std::string_view roll_held = "RollHeld";
}  // namespace outdated

// The annotations that record what a pod of `group` is made from.
json::object drift_stamp(const ClusterSpec& spec, const Group& group);

// For the pods of one group. It borrows its arguments.
class DriftCheck {
 public:
  DriftCheck(const Cluster& cluster, const ClusterSpec& spec, const Group& group);

  // A pod without a hash is outdated only if it shows a difference.
  bool is_outdated(const Pod& pod);

 private:
  const Cluster& cluster_;
  const ClusterSpec& spec_;
  const Group& group_;
  // Each is worked out when a pod calls for it.
  std::string group_hash_;
  std::string spec_hash_;
  std::optional<std::vector<std::uint64_t>> traits_;
};

// Whether `head` takes its token and certificate from the Secrets that the spec names.
bool has_credentials_of_spec(const Cluster& cluster, const ClusterSpec& spec, const Pod& head);

// Why a new pod of `group`, in place of `worker`, might not fit the running `head`; empty if it
// would. An image that tells no version is taken to have `spec.rayVersion`.
std::string find_misfit(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
                        const Pod& head, const Pod& worker);

}  // namespace rayway::ray
