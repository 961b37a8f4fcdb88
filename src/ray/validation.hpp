#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

// More than Kubernetes itself supports in a whole cluster.
inline constexpr std::int64_t max_worker_pods = 150'000;
inline constexpr std::size_t max_worker_groups = 1'000;
inline constexpr std::int64_t max_hosts_per_replica = 10'000;
inline constexpr std::size_t max_head_ports = 1'000;

// A reason not to act on a cluster.
struct Problem {
  enum class Kind : std::uint8_t { metadata, spec };

  Kind kind = Kind::spec;
  std::string field;
  // The cause and the fix.
  std::string message;

  [[nodiscard]] std::string text() const { return field + ": " + message; }
};

struct Problems : std::vector<Problem> {
  void refuse_if(bool wrong, std::string field, std::string message) {
    if (wrong) push_back({.field = std::move(field), .message = std::move(message)});
  }
};

// The first few, as one message.
std::string describe(std::span<const Problem> problems);

std::vector<Problem> validate(const Cluster& cluster, const ClusterSpec& spec,
                              const Settings& settings);

// For a cluster whose spec stands under `key` in its owner's.
std::vector<Problem> validate_within(const Cluster& cluster, std::string_view key,
                                     const Settings& settings);

}  // namespace rayway::ray
