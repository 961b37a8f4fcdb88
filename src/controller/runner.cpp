#include "controller/runner.hpp"

#include <algorithm>

#include "io/log.hpp"
#include "io/system.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;

// A pass that hangs, say on one namespace's admission webhook, gives up its place after this
// long, so that it holds up no other.
constexpr base::Duration slow_pass = 2s;
constexpr std::size_t max_slow_passes = 128;
constexpr base::Duration retry_after_bug = 30s;

}  // namespace

Runner::Runner(std::size_t concurrency, Pass pass)
    : concurrency_(concurrency),
      pass_(std::move(pass)),
      durations_({0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}) {}

void Runner::enqueue(const kube::Key& key, base::Duration delay) {
  queue_.add(key, io::now() + delay);
  changed_.notify();
}

std::size_t Runner::depth() const { return queue_.depth(io::now()); }

base::Instant Runner::next_opening() const {
  if (started_.size() < concurrency_) return base::Instant::min();
  if (started_.size() >= concurrency_ + max_slow_passes) return base::Instant::max();
  return *std::prev(started_.end(), static_cast<std::ptrdiff_t>(concurrency_)) + slow_pass;
}

io::Task<> Runner::run() {
  io::TaskGroup passes;
  while (true) {
    const base::Instant now = io::now();
    const base::Instant next =
        std::max(next_opening(), queue_.next_due().value_or(base::Instant::max()));
    if (next > now) {
      if (!co_await changed_.wait_until(next)) break;
    } else if (auto key = queue_.take(now)) {
      passes.spawn(run_pass(std::move(*key), started_.insert(now)));
    }
  }
  co_await passes.join();
}

io::Task<> Runner::run_pass(kube::Key key, std::multiset<base::Instant>::iterator start) {
  try {
    co_await pass_(key);
  } catch (const std::exception& error) {
    io::log::error("a pass failed unexpectedly", {{"object", key.text()}, {"error", error.what()}});
    enqueue(key, retry_after_bug);
  }
  const base::Instant now = io::now();
  durations_.observe(std::chrono::duration<double>(now - *start).count());
  started_.erase(start);
  queue_.finish(key, now);
  changed_.notify();
}

}  // namespace rayway::controller
