#pragma once

#include <cstdint>

#include "base/time.hpp"

namespace rayway::base {

// Delays that double from `first` up to `limit`.
class Backoff {
 public:
  Backoff(Duration first, Duration limit) : first_(first), limit_(limit), ceiling_(first) {}

  // A delay in the upper half of the current step, so that clients do not retry in unison.
  Duration next(std::uint64_t random);
  void reset() { ceiling_ = first_; }

 private:
  Duration first_;
  Duration limit_;
  Duration ceiling_;
};

}  // namespace rayway::base
