#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"
#include "ray/names.hpp"
#include "ray/obstacle.hpp"

namespace rayway::ray {

// A Ray pod as the cache keeps it.
struct Pod {
  enum class Phase : std::uint8_t { pending, running, finished };
  // Who wrote `spec_hash`.
  enum class Stamp : std::uint8_t { none, rayway, foreign };

  kube::Meta meta;
  // The cluster that its label names.
  kube::Key owner;
  std::string group;
  std::string replica_name;
  std::optional<std::int32_t> replica_index;
  std::int32_t host_index = 0;

  NodeType type = NodeType::other;
  Phase phase = Phase::pending;
  Stamp stamp = Stamp::none;
  bool ready = false;
  // Its label puts it behind the Serve Service.
  bool marked_to_serve = false;
  // Ray has ended in it, and will not start again.
  bool dead = false;
  bool ray_restarted = false;
  // It has Rayway's init container, and has not got past it.
  bool awaits_signal = false;
  // It has the hook that drains its Ray node when it is deleted.
  bool drains_itself = false;
  // Istio has put its proxy in it.
  bool meshed = false;

  std::string signal;
  std::string spec_hash;
  // See drift.hpp. Only a pod without the hash has traits.
  std::string group_hash;
  std::vector<std::uint64_t> traits;
  // Of Ray's container, and `spec.rayVersion` when the pod was made.
  std::string image;
  std::string declared_version;
  std::string ip;
  std::string node;
  // Of a head: the Secret that it took its token from.
  std::string token_secret;
  // Of a head: the Secret that cert-manager fills for it.
  std::string tls_secret;
  // The address that the operator has told it is in its certificate.
  std::string certified_ip;
  base::Time created;
  // While it is ready: since when, and when Ray's container last started.
  base::Time ready_since;
  base::Time ray_started;
  // When its grace period ends, if it is terminating.
  std::optional<base::Time> deletion_deadline;
  std::chrono::seconds grace_period{};
  // When the operator stops waiting, if it is draining the pod before it deletes it.
  std::optional<base::Time> drain_deadline;
  // Empty while it is ready.
  Obstacle obstacle;

  static Pod read(base::JsonView object);
  [[nodiscard]] const std::string& name() const { return meta.key.name; }
  bool operator==(const Pod&) const = default;
};

}  // namespace rayway::ray
