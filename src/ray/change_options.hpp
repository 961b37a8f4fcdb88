#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "ray/cluster.hpp"

// What a cluster's annotations ask for when its workers are replaced or removed.
namespace rayway::ray {

namespace annotation {
inline constexpr std::string_view roll_workers = "rayway.dev/roll-workers";
inline constexpr std::string_view worker_drain_timeout = "rayway.dev/worker-drain-timeout";
inline constexpr std::string_view disruption_budget = "rayway.dev/disruption-budget";
// On a pod that the operator drains before it deletes it.
inline constexpr std::string_view drain_until = "rayway.dev/drain-until";
}  // namespace annotation

// A number, or a percentage that is rounded up.
struct Share {
  std::int64_t amount = 0;
  bool is_percentage = false;

  static std::optional<Share> parse(std::string_view text);
  [[nodiscard]] std::int64_t of(std::int64_t total) const;
};

// From zero to a day, rounded up.
std::optional<std::chrono::seconds> parse_drain_timeout(std::string_view text);

struct ChangeOptions {
  // How many replicas of a group are replaced at a time. Never zero.
  std::optional<Share> roll;
  // Without it a drain lasts at most the pod's grace period. Zero turns draining off.
  std::optional<std::chrono::seconds> drain_timeout;
  // How many workers may be down before evictions are refused.
  std::optional<Share> budget;

  static ChangeOptions read(const Cluster& cluster);
};

// The annotations that cannot be read, and so count as absent: each with its cause and its fix.
std::vector<std::string> find_unreadable_options(const Cluster& cluster);

// The grace period that a pod template asks for.
std::chrono::seconds own_grace_period(base::JsonView pod_spec);

bool is_change_option(std::string_view key);

// The name under which the preStop hook runs.
inline constexpr std::string_view drain_hook_name = "rayway-drain";
bool has_drain_hook(base::JsonView container);

}  // namespace rayway::ray
