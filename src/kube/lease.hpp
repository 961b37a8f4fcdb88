#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"

namespace rayway::kube {

// The defaults are those of client-go, with which a lease may be shared.
struct LeaseTiming {
  // How long others wait for a silent holder.
  base::Duration duration = std::chrono::seconds(15);
  // How long a holder goes on without a renewal.
  base::Duration renew_deadline = std::chrono::seconds(10);
  base::Duration retry_period = std::chrono::seconds(2);
};

// One candidate's view of a Lease. The times in the object are never compared with a clock, since
// machines disagree: a lease expires when it has not been seen to change for its duration.
class Lease {
 public:
  Lease(Key key, std::string identity, LeaseTiming timing);

  // The result of a read: the object, or null if there is none.
  void observe(const json::value& object, base::Instant now);
  // The object to write in order to take or renew the lease, unless another holds it.
  [[nodiscard]] std::optional<json::value> claim(base::Instant now, base::Time time) const;
  // The reply to a claim that was made at `asked`.
  void claimed(const json::value& object, base::Instant asked);
  // Stops leading. Returns the object to write so that another may lead at once, if it is ours.
  std::optional<json::value> release(base::Time time);

  [[nodiscard]] bool exists() const { return !object_.is_null(); }
  [[nodiscard]] std::string holder() const;
  [[nodiscard]] base::Instant leading_until() const { return leading_until_; }
  [[nodiscard]] bool is_leading(base::Instant now) const { return now < leading_until_; }

 private:
  Key key_;
  std::string identity_;
  LeaseTiming timing_;
  json::value object_;
  // When the last holder seen, if another, has certainly stopped.
  base::Instant taken_until_ = base::Instant::min();
  base::Instant leading_until_ = base::Instant::min();
};

}  // namespace rayway::kube
