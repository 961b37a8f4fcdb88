#pragma once

#include <cstdint>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

// The batch Job that removes a deleted cluster's keys from Redis, as the cache keeps it.
struct CleanupJob {
  enum class State : std::uint8_t { no_pod, started, succeeded, failed };
  static constexpr std::string_view node_type = "redis-cleanup";

  kube::Meta meta;
  // The cluster that its label names, and the uid of the one that it was made for.
  kube::Key owner;
  std::string cluster_uid;
  base::Time created;
  State state = State::no_pod;

  static CleanupJob read(base::JsonView object);
  bool operator==(const CleanupJob&) const = default;
};

std::string cleanup_job_name(const Cluster& cluster);
json::object build_cleanup_job(const Cluster& cluster, const ClusterSpec& spec,
                               const Settings& settings, base::Duration deadline);

}  // namespace rayway::ray
