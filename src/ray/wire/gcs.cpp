#include "ray/wire/gcs.hpp"

#include <algorithm>
#include <limits>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "ray/wire/protobuf.hpp"

namespace rayway::ray::wire {
namespace {

// Numbers from gcs_service.proto, gcs.proto and ray_syncer.proto, checked from Ray 2.6 to 2.61.
namespace reply_field {
constexpr std::uint32_t status = 1;
// InternalKVGet's value, GetClusterId's id, GetAllNodeInfo's nodes.
constexpr std::uint32_t payload = 2;
}  // namespace reply_field

namespace gcs_status {
constexpr std::uint32_t code = 1;
}

namespace kv_get {
constexpr std::uint32_t key = 1;
constexpr std::uint32_t name_space = 2;
}  // namespace kv_get

namespace all_nodes {
// Before Ray 2.49 this was the limit, where `alive` reads as "none".
constexpr std::uint32_t state_filter = 3;
constexpr std::uint32_t node_selectors = 2;
}  // namespace all_nodes

namespace node_info {
constexpr std::uint32_t address = 2;
constexpr std::uint32_t port = 5;
constexpr std::uint32_t state = 7;
constexpr std::uint32_t instance_id = 13;
constexpr std::uint32_t is_head_node = 25;
constexpr std::uint64_t alive = 0;
}  // namespace node_info

// From autoscaler.proto.
namespace drain {
constexpr std::uint32_t reason = 2;
constexpr std::uint32_t reason_message = 3;
constexpr std::uint32_t deadline_ms = 4;
// The one reason that a busy node accepts.
constexpr std::int64_t preemption = 2;
}  // namespace drain

namespace sync {
constexpr std::uint32_t batch_messages = 1;
constexpr std::uint32_t message_type = 2;
constexpr std::uint32_t node_id = 4;
constexpr std::uint64_t last_known_type = 1;
}  // namespace sync

// In CheckAliveRequest, UnregisterNodeRequest, DrainNodeRequest, GcsNodeInfo and NodeSelector
// alike.
constexpr std::uint32_t node_id = 1;
constexpr std::uint32_t registered_node_info = 1;

using Pieces = std::vector<std::string_view>;

// Every value of the field `number`, in each of `messages`.
std::optional<Pieces> descend(const std::optional<Pieces>& messages, std::uint32_t number) {
  if (!messages) return std::nullopt;
  Pieces values;
  for (const std::string_view bytes : *messages) {
    const auto message = Message::parse(bytes);
    if (!message) return std::nullopt;
    values.append_range(message->repeated(number));
  }
  return values;
}

base::Result<Message> open_reply(std::string_view bytes) {
  const auto reply = Message::parse(bytes);
  if (!reply) return base::invalid("the reply is not one of GCS's");
  const auto status = reply->bytes(reply_field::status).and_then(Message::parse);
  if (const std::uint64_t code = status ? status->integer(gcs_status::code) : 0; code != 0) {
    return base::invalid("GCS answered with Ray's status " + std::to_string(code));
  }
  return *reply;
}

}  // namespace

std::string runtime_request() {
  return bytes_field(kv_get::key, "CLUSTER_METADATA") + bytes_field(kv_get::name_space, "cluster");
}

base::Result<Runtime> read_runtime(std::string_view reply) {
  return open_reply(reply).and_then([](const Message& message) {
    const auto tree =
        base::parse_json(message.bytes(reply_field::payload).value_or("")).value_or(nullptr);
    const base::JsonView metadata(tree);
    return parse_runtime(metadata["ray_version"].text(), metadata["python_version"].text());
  });
}

base::Result<std::string> read_cluster_id(std::string_view reply) {
  return open_reply(reply).and_then([](const Message& message) -> base::Result<std::string> {
    const std::string_view id = message.bytes(reply_field::payload).value_or("");
    if (id.size() != id_size) return base::invalid("the reply holds no cluster id");
    return base::to_hex(id);
  });
}

std::string live_nodes_request() {
  return integer_field(all_nodes::state_filter, node_info::alive);
}

base::Result<Raylet> read_head_raylet(std::string_view reply) {
  const auto message = open_reply(reply);
  if (!message) return std::unexpected(message.error());
  for (const std::string_view bytes : message->repeated(reply_field::payload)) {
    const auto node = Message::parse(bytes);
    if (!node || node->integer(node_info::is_head_node) == 0 ||
        node->integer(node_info::state) != node_info::alive) {
      continue;
    }
    const std::uint64_t port = node->integer(node_info::port);
    if (port == 0 || port > std::numeric_limits<std::uint16_t>::max()) continue;
    return Raylet{.host = std::string(node->bytes(node_info::address).value_or("")),
                  .port = static_cast<std::uint16_t>(port)};
  }
  return base::invalid("the head's raylet has not registered yet");
}

base::Result<std::vector<Node>> read_live_nodes(std::string_view reply) {
  const auto message = open_reply(reply);
  if (!message) return std::unexpected(message.error());
  std::vector<Node> nodes;
  for (const std::string_view bytes : message->repeated(reply_field::payload)) {
    const auto node = Message::parse(bytes);
    if (!node) return base::invalid("the list of nodes cannot be read");
    if (node->integer(node_info::state) != node_info::alive) continue;
    const auto text = [&](std::uint32_t field) {
      return std::string(node->bytes(field).value_or(""));
    };
    nodes.push_back({.id = text(node_id),
                     .host = text(node_info::address),
                     .instance = text(node_info::instance_id),
                     .is_head = node->integer(node_info::is_head_node) != 0});
  }
  if (std::ranges::any_of(nodes, &Node::is_head)) return nodes;
  return base::invalid("the head's raylet has not registered yet");
}

std::string drain_request(std::string_view id, base::Time end) {
  return bytes_field(node_id, id) + integer_field(drain::reason, drain::preemption) +
         bytes_field(drain::reason_message, "Its pod is being deleted.") +
         integer_field(drain::deadline_ms, end.time_since_epoch().count());
}

std::optional<Pieces> read_node_ids(std::string_view path, std::string_view request,
                                    std::optional<Version> head) {
  const Pieces whole{request};
  if (path == gcs_path::unregister_node) return descend(whole, node_id);
  if (path == gcs_path::register_node) {
    return descend(descend(whole, registered_node_info), node_id);
  }
  // The selectors came with the same release.
  if (head < first_with_check_alive_ids) return Pieces{};
  if (path == gcs_path::check_alive) return descend(whole, node_id);
  if (path == gcs_path::all_nodes) {
    return descend(descend(whole, all_nodes::node_selectors), node_id);
  }
  return Pieces{};
}

std::optional<std::vector<SyncUpdate>> read_sync_updates(std::string_view message, bool batched) {
  std::optional<Pieces> pieces = Pieces{message};
  if (batched) pieces = descend(pieces, sync::batch_messages);
  if (!pieces) return std::nullopt;
  std::vector<SyncUpdate> updates;
  for (const std::string_view bytes : *pieces) {
    const auto update = Message::parse(bytes);
    if (!update) return std::nullopt;
    updates.emplace_back(update->bytes(sync::node_id).value_or(""),
                         update->integer(sync::message_type) <= sync::last_known_type);
  }
  return updates;
}

}  // namespace rayway::ray::wire
