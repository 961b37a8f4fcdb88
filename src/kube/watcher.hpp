#pragma once

#include <cstdint>
#include <string>

#include "base/backoff.hpp"
#include "base/result.hpp"

namespace rayway::kube {

// Decides which request keeps a cache in step with a collection. The caller makes the request that
// `next` returns, reports how it went, and asks again.
class Watcher {
 public:
  enum class Step {
    first_page,
    next_page,
    watch,
    // After an outage: is the server's version still at or past ours? If etcd was restored it is
    // not, and the server would accept a watch from the future and stay silent.
    probe,
  };

  struct Request {
    Step step = Step::first_page;
    base::Duration delay{};  // To wait before sending it.
    // The query's parameters, apart from the two below, which need encoding.
    std::string query;
    std::string continue_token;
    bool with_selector = true;
    // For a watch: when to give up on a server that should have ended it.
    base::Duration patience{};
  };

  Request next(std::uint64_t random);

  // The reply to a page or a probe. True if it completes a list.
  bool listed(std::uint64_t version, std::string continue_token);
  // An event or a bookmark. On false it must be dropped and the watch closed.
  bool advanced(std::uint64_t version);
  void watch_ended(base::Duration lasted);
  // The request failed, or the watch sent an ERROR event.
  void failed(const base::Error& error);

 private:
  Step step_ = Step::first_page;
  std::uint64_t position_ = 0;
  std::string continue_token_;
  base::Backoff backoff_{std::chrono::milliseconds(200), std::chrono::seconds(10)};
  bool troubled_ = false;
};

// The server no longer has the history that a watch or a continue token asked for.
bool is_expired(const base::Error& error);

}  // namespace rayway::kube
