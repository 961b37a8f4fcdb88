#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "base/metrics.hpp"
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
  // Until cancelled.
  io::Task<> run();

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
  kube::WorkQueue queue_;
  std::map<std::string, Namespace> namespaces_;
  io::TaskGroup passes_;
  io::Signal changed_;
  std::multiset<base::Instant> started_;
  base::Histogram durations_;
};

}  // namespace rayway::controller
