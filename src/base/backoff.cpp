#include "base/backoff.hpp"

#include <algorithm>

namespace rayway::base {

Duration Backoff::next(std::uint64_t random) {
  const auto spread = static_cast<std::uint64_t>(ceiling_.count() / 2) + 1;
  const Duration delay = ceiling_ - Duration(random % spread);
  ceiling_ = std::min(ceiling_ * 2, limit_);
  return delay;
}

}  // namespace rayway::base
