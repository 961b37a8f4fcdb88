#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "kube/resource.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

// Where GCS keeps the cluster's state, and so whether that outlives the head.
namespace rayway::ray {

enum class GcsStore : std::uint8_t { memory, redis, rocksdb };
GcsStore gcs_store(const Cluster& cluster, const ClusterSpec& spec);

inline constexpr std::string_view redis_address_variable = "RAY_REDIS_ADDRESS";
inline constexpr std::string_view storage_namespace_annotation =
    "ray.io/external-storage-namespace";
inline constexpr std::string_view redis_finalizer = "ray.io/gcs-ft-redis-cleanup-finalizer";
inline constexpr std::string_view deletion_timeout_annotation = "ray.io/gcs-ft-deletion-timeout";
// Holds a program that the head's shell runs before `ray start`.
inline constexpr std::string_view redis_wait_variable = "RAYWAY_WAIT_FOR_REDIS";

std::string storage_namespace(const Cluster& cluster, const ClusterSpec& spec);
// Whether Redis is a sidecar of the head, and so ends with it.
bool has_local_redis(const ClusterSpec& spec);
// What tells Ray's programs in `container` where Redis is and how to log in.
void add_redis_variables(json::object& container, const Cluster& cluster, const ClusterSpec& spec);

inline constexpr kube::Resource volume_claims{"v1", "PersistentVolumeClaim",
                                              "persistentvolumeclaims"};
// The claim for RocksDB: the user's, or the one that `build_store_claim` makes.
std::string store_claim_name(const Cluster& cluster, const ClusterSpec& spec);
json::object build_store_claim(const Cluster& cluster, const ClusterSpec& spec);

}  // namespace rayway::ray
