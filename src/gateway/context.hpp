#pragma once

#include <functional>
#include <memory>
#include <random>

#include "gateway/dial_back.hpp"
#include "gateway/heads.hpp"
#include "gateway/pool.hpp"
#include "gateway/reviewer.hpp"
#include "gateway/routes.hpp"
#include "gateway/telemetry.hpp"
#include "gateway/visits.hpp"

namespace rayway::gateway {

// What every request may use.
struct Context {
  route::Settings settings;
  base::Duration ping_interval;
  base::Duration hold_timeout;
  BufferBudget& budget;
  // For requests that have not been granted access, so that they push out none that have.
  BufferBudget& lobby;
  Routes& routes;
  Pool& pool;
  Visits& visits;
  Heads& heads;
  DialBacks& dial_backs;
  // Null without Kubernetes.
  Reviewer* reviewer;
  Telemetry& telemetry;
  // Owns the requests' tasks.
  io::TaskGroup& tasks;
  // For balancing; not for secrets.
  std::mt19937_64 dice;

  [[nodiscard]] route::Observed observe(const route::Review* review, bool has_body = false) const;
};

// One caller's connection, or the inside of its tunnel.
struct Session {
  route::Caller caller;
  // Ends the connection.
  io::TaskHandle task;
  // Its requests in flight that were granted access.
  std::size_t busy = 0;
  // Set when a request has turned the connection into a tunnel.
  std::optional<route::Tunnel> opened;
};

}  // namespace rayway::gateway
