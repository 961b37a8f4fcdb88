#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"
#include "ray/runtime.hpp"
#include "ray/version.hpp"

// The few GCS messages that Rayway reads or writes, as protobuf bytes.
namespace rayway::ray::wire {

inline constexpr std::size_t id_size = 28;

// Before these, CheckAlive took addresses, and the syncer sent its messages one by one.
inline constexpr Version first_with_check_alive_ids{2, 49};
inline constexpr Version first_with_sync_batches{2, 53};
// From here on, the syncer skips a type of message that it does not know.
inline constexpr Version first_with_open_sync_types{2, 61};

namespace gcs_path {
inline constexpr std::string_view kv_get = "/ray.rpc.InternalKVGcsService/InternalKVGet";
inline constexpr std::string_view cluster_id = "/ray.rpc.NodeInfoGcsService/GetClusterId";
inline constexpr std::string_view all_nodes = "/ray.rpc.NodeInfoGcsService/GetAllNodeInfo";
inline constexpr std::string_view check_alive = "/ray.rpc.NodeInfoGcsService/CheckAlive";
inline constexpr std::string_view register_node = "/ray.rpc.NodeInfoGcsService/RegisterNode";
inline constexpr std::string_view unregister_node = "/ray.rpc.NodeInfoGcsService/UnregisterNode";
inline constexpr std::string_view drain_node =
    "/ray.rpc.autoscaler.AutoscalerStateService/DrainNode";
inline constexpr std::string_view start_sync = "/ray.rpc.syncer.RaySyncer/StartSync";
}  // namespace gcs_path

// For `kv_get`.
std::string runtime_request();
base::Result<Runtime> read_runtime(std::string_view reply);

// In hexadecimal. The request is empty.
base::Result<std::string> read_cluster_id(std::string_view reply);

struct Raylet {
  std::string host;
  std::uint16_t port = 0;

  bool operator==(const Raylet&) const = default;
};

// For `all_nodes`.
std::string live_nodes_request();
base::Result<Raylet> read_head_raylet(std::string_view reply);

struct Node {
  std::string id;
  std::string host;
  // The name of its pod, if it has been told.
  std::string instance;
  bool is_head = false;

  bool operator==(const Node&) const = default;
};

// A list without the head is an error: GCS may still be loading its state.
base::Result<std::vector<Node>> read_live_nodes(std::string_view reply);

// For `drain_node`. The node takes no new work, and ends once it is empty.
std::string drain_request(std::string_view id, base::Time end);

// What a head of that version would take for node ids in a unary request to `path`. Nothing if the
// request cannot be read.
std::optional<std::vector<std::string_view>> read_node_ids(std::string_view path,
                                                           std::string_view request,
                                                           std::optional<Version> head);

struct SyncUpdate {
  std::string_view node_id;
  bool has_known_type = false;
};

// The updates that a head finds in one message of `start_sync`, if it does or does not expect
// batches. Nothing if the message cannot be read.
std::optional<std::vector<SyncUpdate>> read_sync_updates(std::string_view message, bool batched);

}  // namespace rayway::ray::wire
