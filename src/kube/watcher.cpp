#include "kube/watcher.hpp"

#include <utility>

namespace rayway::kube {
namespace {

using std::chrono::seconds;

// The server ends each watch within 75 s, so silence for 85 s means that the connection is dead.
constexpr seconds shortest_watch{60};
constexpr std::uint64_t watch_spread_seconds = 16;
constexpr seconds watch_grace{10};
// A watch that ends sooner was not healthy, whatever its status.
constexpr seconds healthy_watch{1};

}  // namespace

bool is_expired(const base::Error& error) { return error.status == 410; }

Watcher::Request Watcher::next(std::uint64_t random) {
  Request request{.step = step_};
  if (std::exchange(troubled_, false)) request.delay = backoff_.next(random);
  switch (step_) {
    // A list without a resourceVersion is a consistent read.
    case Step::next_page:
      request.continue_token = continue_token_;
      [[fallthrough]];
    case Step::first_page:
      request.query = "limit=250";
      break;
    case Step::probe:
      // With a selector the server might read the whole collection to find one match.
      request.query = "limit=1";
      request.with_selector = false;
      break;
    case Step::watch:
      const seconds timeout = shortest_watch + seconds(random % watch_spread_seconds);
      request.query =
          "watch=true&allowWatchBookmarks=true&resourceVersion=" + std::to_string(position_) +
          "&timeoutSeconds=" + std::to_string(timeout.count());
      request.patience = timeout + watch_grace;
      break;
  }
  return request;
}

bool Watcher::listed(std::uint64_t version, std::string continue_token) {
  if (step_ == Step::probe) {
    step_ = version < position_ ? Step::first_page : Step::watch;
    return false;
  }
  position_ = version;
  continue_token_ = std::move(continue_token);
  step_ = continue_token_.empty() ? Step::watch : Step::next_page;
  return step_ == Step::watch;
}

bool Watcher::advanced(std::uint64_t version) {
  if (version < position_) {
    step_ = Step::first_page;
    return false;
  }
  if (version > position_) backoff_.reset();
  position_ = version;
  return true;
}

void Watcher::watch_ended(base::Duration lasted) {
  troubled_ = lasted < healthy_watch;
  if (!troubled_) backoff_.reset();
}

void Watcher::failed(const base::Error& error) {
  troubled_ = true;
  const bool listing = step_ == Step::first_page || step_ == Step::next_page;
  const bool transient =
      error.kind != base::ErrorKind::remote || error.status == 429 || error.status >= 500;
  if (is_expired(error) || (listing && !transient)) {
    step_ = Step::first_page;
  } else if (!listing) {
    step_ = Step::probe;
  }
}

}  // namespace rayway::kube
