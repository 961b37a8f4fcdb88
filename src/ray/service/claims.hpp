#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/time.hpp"

// How the gateway's replicas tell the operator which clusters they still use. Each keeps one
// annotation on a Lease that they share: a time, and a mark for each such cluster.
namespace rayway::ray {

inline constexpr base::Duration claim_renewal = std::chrono::seconds(4);
// A claim that stays as it is for this long is a dead replica's.
inline constexpr base::Duration claim_lifetime = std::chrono::seconds(15);

using ClaimMarks = std::set<std::string, std::less<>>;

// Short, since annotations are limited. Two clusters with one mark only wait for each other.
inline std::string claim_mark(std::string_view cluster_uid) {
  return std::string(cluster_uid.substr(0, 8));
}

// A merge patch that renews the claim of `replica`, or ends it if there are no `marks`. It also
// clears what dead replicas have left in `lease`, as that was last seen.
json::object claim_patch(std::string_view replica, const ClaimMarks& marks, base::JsonView lease,
                         base::Time now);

// Judges by the reader's clock alone, so the replicas' clocks need not agree with it.
class ClaimLedger {
 public:
  // The marks of the claims that count.
  ClaimMarks take(base::JsonView lease, base::Instant now);
  // Of those, the ones made or renewed since the first `take`, whose replica is known to live.
  [[nodiscard]] const ClaimMarks& witnessed() const { return witnessed_; }
  // While the Lease cannot be read, it may not be writable either.
  void forget() { *this = {}; }

 private:
  // Each claim's key and text, and since when it has been so.
  std::map<std::string, base::Instant> seen_;
  std::optional<base::Instant> first_taken_;
  ClaimMarks witnessed_;
};

}  // namespace rayway::ray
