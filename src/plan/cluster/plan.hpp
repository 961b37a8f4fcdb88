#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "plan/action.hpp"
#include "plan/cluster/memory.hpp"
#include "ray/child.hpp"
#include "ray/cleanup_job.hpp"
#include "ray/cluster.hpp"
#include "ray/pod.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {
struct Certificate;
}

namespace rayway::plan::cluster {

// Children of a kind that the API server may lack, or that the operator may not list.
template <class T>
struct Listing {
  enum class State : std::uint8_t { listed, pending, unserved, failing };

  State state = State::listed;
  // While it fails: the cause and the fix.
  std::string error;
  Refs<T> items;
};

// Who uses a cluster that may sleep through the gateway, by the replicas' claims.
struct Callers {
  enum class Presence : std::uint8_t {
    unread,
    unreadable,
    none,
    // The claim was there before the operator looked, and may be a dead replica's.
    possible,
    certain,
  };

  Presence presence = Presence::unread;
  std::string error;
  // When the read began.
  base::Time read_at;
};

// All that carries the cluster's name in its labels, whoever owns it. It may lag behind the API
// server, but not behind any write whose reply has arrived.
struct Observed {
  Refs<ray::Pod> pods;
  Refs<ray::Child> services;
  Refs<ray::Child> ingresses;
  Refs<ray::HeadEndpoints> endpoints;
  Refs<ray::Child> claims;
  Refs<ray::CleanupJob> cleanups;
  Listing<ray::Certificate> certificates;
  Listing<ray::Child> network_policies;
  Listing<ray::Child> budgets;
  Listing<ray::Child> routes{.state = Listing<ray::Child>::State::unserved};
  Callers callers;
  // A RayJob that selects the cluster and is under way, if there is one and the cluster may sleep.
  std::string open_job;
  Memory memory;
};

// Safe to abandon at any point. The status describes only what was observed, so it goes first.
struct Plan {
  std::optional<ray::ClusterStatus> status;
  // Sent once the status is stored.
  std::vector<Event> events;
  // What pods need before they are made. If one fails, `actions` are not tried in this pass.
  std::vector<Action> prerequisites;
  // Independent of each other. A big change takes several passes, so that others get their turn.
  std::vector<Action> actions;
  std::vector<ray::HeadQuestion> questions;
  std::optional<base::Time> wake;
  Memory memory;
};

Plan plan(const ray::Cluster& cluster, const ray::Settings& settings, const Observed& observed,
          base::Time now);

}  // namespace rayway::plan::cluster
