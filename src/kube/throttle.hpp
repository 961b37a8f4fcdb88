#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"

namespace rayway::kube {

// Allows `burst` requests at once and `per_second` in the long run.
class TokenBucket {
 public:
  TokenBucket(double per_second, int burst);

  // Takes a token and says when it may be used. Earlier callers get earlier times.
  base::Instant reserve(base::Instant now);

 private:
  base::Instant::duration interval_;
  base::Instant::duration head_start_;
  base::Instant full_at_ = base::Instant::min();
};

// How long to wait, if a reply says that the request was not processed and should be sent again.
std::optional<base::Duration> retry_delay(int status, std::string_view retry_after);

}  // namespace rayway::kube
