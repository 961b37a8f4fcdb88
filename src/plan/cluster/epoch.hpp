#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "ray/cluster.hpp"

// Pod names look random but are derived from the pod's place in its group and from the epoch,
// which is `status.lastUpdateTime`. The epoch stands still while any pod remains to be made, so a
// create that is repeated after a lost reply, a stale cache or a crash has the same name, and the
// API server refuses it. The epoch then moves on, so a replacement never has the name of the pod
// before it: Ray takes that name for the node's identity.
//
// A create without a clear answer holds the epoch too, even if its pod is no longer wanted, until
// the pod is seen or the request must have expired. A name can come back only if its pod came and
// went while the epoch stood still. What names cannot stop is a request that is held up for the
// whole life of a pod of its name.
namespace rayway::plan::cluster {

class PodNamer {
 public:
  PodNamer(const ray::Cluster& cluster, std::string_view group);

  // Five characters, different for each ordinal.
  [[nodiscard]] std::string suffix(std::int64_t ordinal) const;

 private:
  std::uint64_t start_;
};

// The time now, with a fraction of a second only where that is needed to pass `epoch`.
std::string next_epoch(std::string_view epoch, base::Time now);

}  // namespace rayway::plan::cluster
