#include "kube/throttle.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rayway::kube {

TokenBucket::TokenBucket(double per_second, int burst)
    : interval_(std::chrono::round<base::Instant::duration>(
          std::chrono::duration<double>(1 / per_second))),
      head_start_(interval_ * std::max(burst, 1)) {}

base::Instant TokenBucket::reserve(base::Instant now) {
  full_at_ = std::max(full_at_, now) + interval_;
  return std::max(now, full_at_ - head_start_);
}

std::optional<base::Duration> retry_delay(int status, std::string_view retry_after) {
  constexpr unsigned longest_seconds = 60;
  if (status != 429 && (status != 503 || retry_after.empty())) return std::nullopt;
  const unsigned seconds = base::parse_number<unsigned>(retry_after).value_or(1);
  return std::chrono::seconds(std::min(seconds, longest_seconds));
}

}  // namespace rayway::kube
