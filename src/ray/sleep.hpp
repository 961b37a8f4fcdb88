#pragma once

#include <optional>
#include <string_view>

#include "base/result.hpp"
#include "base/time.hpp"
#include "ray/cluster.hpp"

namespace rayway::ray {

namespace annotation {
inline constexpr std::string_view sleep_after = "rayway.dev/sleep-after";
// The operator's record. While it is there, the gateway lets nobody through to the head.
inline constexpr std::string_view asleep_since = "rayway.dev/asleep-since";
}  // namespace annotation

namespace condition {
// Also the reason of Ready, for a cluster that has no pods because it sleeps.
inline constexpr std::string_view asleep = "Asleep";
}  // namespace condition

// Whether it has either annotation, valid or not.
bool is_marked_for_sleep(const Cluster& cluster);
// How long a cluster with `sleep_after` must be idle. An error says why it never sleeps.
base::Result<base::Duration> idle_limit(const Cluster& cluster);
std::optional<base::Time> asleep_since(const Cluster& cluster);
// Of a whole RayCluster: whether its pods are gone, or going, because it sleeps.
bool shows_sleep(base::JsonView cluster);

}  // namespace rayway::ray
