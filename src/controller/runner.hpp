#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "base/metrics.hpp"
#include "io/task.hpp"
#include "kube/work_queue.hpp"

namespace rayway::controller {

// Runs passes over the keys in a work queue, several at a time but one for each key.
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
  [[nodiscard]] base::Instant next_opening() const;
  io::Task<> run_pass(kube::Key key, std::multiset<base::Instant>::iterator start);

  std::size_t concurrency_;
  Pass pass_;
  kube::WorkQueue queue_;
  io::Signal changed_;
  std::multiset<base::Instant> started_;
  base::Histogram durations_;
};

}  // namespace rayway::controller
