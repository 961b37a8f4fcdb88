#pragma once

#include <string>

#include "base/json.hpp"

namespace rayway::ray {

// Why a pod is not ready.
struct Obstacle {
  std::string reason;
  // Continues a sentence that starts with the pod's name.
  std::string message;
  // False for a normal step of starting up.
  bool fault = false;

  bool operator==(const Obstacle&) const = default;
};

// The reason of a worker whose `wait-gcs-ready` container is running.
inline constexpr std::string_view waiting_for_head = "WaitingForHead";

Obstacle find_obstacle(base::JsonView pod);

}  // namespace rayway::ray
