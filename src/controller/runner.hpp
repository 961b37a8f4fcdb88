#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "base/metrics.hpp"
#include "base/result.hpp"
#include "io/task.hpp"
#include "kube/work_queue.hpp"

namespace rayway::controller {

// Runs passes over the keys in a work queue: one at a time for each key, `concurrency` for each
// namespace and twice that in all, so that one namespace whose requests hang leaves room.
class Runner {
 public:
  using Pass = std::function<io::Task<>(kube::Key)>;

  Runner(std::size_t concurrency, Pass pass);

  void enqueue(const kube::Key& key, base::Duration delay = {});
  // Passes wait while this says yes to their namespace.
  void hold_back(std::function<bool(const std::string&)> is_held) { is_held_ = std::move(is_held); }
  // Until cancelled.
  io::Task<> run();

  void count_pass(bool succeeded) { ++(succeeded ? good_passes_ : failed_passes_); }

  [[nodiscard]] std::uint64_t good_passes() const { return good_passes_; }
  [[nodiscard]] std::uint64_t failed_passes() const { return failed_passes_; }
  [[nodiscard]] std::size_t depth() const;
  [[nodiscard]] std::size_t active() const { return started_.size(); }
  [[nodiscard]] const base::Histogram& durations() const { return durations_; }

 private:
  struct Namespace {
    std::size_t active = 0;
    // Taken from the queue while the namespace was full.
    std::deque<kube::Key> parked;
  };

  void start(kube::Key key, base::Instant now);
  [[nodiscard]] base::Instant next_opening() const;
  io::Task<> run_pass(kube::Key key, std::multiset<base::Instant>::iterator started);
  void hand_on(const std::string& ns, base::Instant now);

  std::size_t concurrency_;
  Pass pass_;
  std::function<bool(const std::string&)> is_held_;
  kube::WorkQueue queue_;
  std::map<std::string, Namespace> namespaces_;
  io::TaskGroup passes_;
  io::Signal changed_;
  std::multiset<base::Instant> started_;
  base::Histogram durations_;
  std::uint64_t good_passes_ = 0;
  std::uint64_t failed_passes_ = 0;
};

inline constexpr base::Duration sync_poll = std::chrono::milliseconds(100);
// For when a reply shows that the cache is behind. Its next event usually comes sooner.
inline constexpr base::Duration stale_retry = std::chrono::seconds(1);

// Sets the next pass after a status was not written. True if only the cache was behind.
bool retry_status(Runner& runner, const kube::Key& key, const base::Error& error);

}  // namespace rayway::controller
