#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"
#include "ray/head_access.hpp"
#include "route/route.hpp"

// What the gateway keeps of the objects it watches. Either operator may have made them.
namespace rayway::route {

using Ports = decltype(Route::ports);

struct ClusterFacts {
  kube::Meta meta;
  // The RayService that controls it, if one does.
  kube::Key owner;
  bool suspended = false;
  bool may_sleep = false;
  std::optional<base::Time> asleep_since;
  bool exposes_gcs = false;
  bool public_serve = false;
  std::string tls_secret;
  // As the spec has them; a running head may be older than the spec.
  ray::HeadAccess access;
  Ports ports{};
  // For when there is no head: why none will come, or else what it waits for.
  std::string fault;
  std::string progress;

  static ClusterFacts read(base::JsonView object);
  bool operator==(const ClusterFacts&) const = default;
};

struct HeadFacts {
  kube::Meta meta;
  // The cluster that controls it.
  kube::Key owner;
  base::Time created;
  // Empty unless it serves.
  std::string ip;
  std::string incarnation;
  // Why it does not serve.
  std::string progress;
  ray::HeadAccess access;
  // Zero where only the cluster's spec can say.
  Ports ports{};

  static HeadFacts read(base::JsonView object);
  [[nodiscard]] bool serves() const { return !ip.empty(); }
  bool operator==(const HeadFacts&) const = default;
};

}  // namespace rayway::route
