#include "controller/runner.hpp"

#include <algorithm>

#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;

// A pass that hangs, say on an admission webhook, stops counting towards the total after this
// long, so that several such namespaces hold up no other either.
constexpr base::Duration slow_pass = 2s;
constexpr std::size_t max_slow_passes = 96;
constexpr base::Duration retry_after_bug = 30s;
constexpr base::Duration status_retry = 2s;
constexpr base::Duration held_retry = 2s;

}  // namespace

Runner::Runner(std::size_t concurrency, Pass pass)
    : concurrency_(concurrency),
      pass_(std::move(pass)),
      durations_({0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}) {}

void Runner::enqueue(const kube::Key& key, base::Duration delay) {
  queue_.add(key, io::now() + delay);
  changed_.notify();
}

std::size_t Runner::depth() const {
  std::size_t depth = queue_.depth(io::now());
  for (const auto& [name, space] : namespaces_) depth += space.parked.size();
  return depth;
}

base::Instant Runner::next_opening() const {
  const std::size_t limit = 2 * concurrency_;
  if (started_.size() < limit) return base::Instant::min();
  if (started_.size() >= limit + max_slow_passes) return base::Instant::max();
  return *std::prev(started_.end(), static_cast<std::ptrdiff_t>(limit)) + slow_pass;
}

io::Task<> Runner::run() {
  while (true) {
    const base::Instant now = io::now();
    const base::Instant next =
        std::max(next_opening(), queue_.next_due().value_or(base::Instant::max()));
    if (next > now) {
      if (!co_await changed_.wait_until(next)) break;
    } else if (auto key = queue_.take(now)) {
      start(std::move(*key), now);
    }
  }
  namespaces_.clear();
  co_await passes_.join();
}

void Runner::start(kube::Key key, base::Instant now) {
  Namespace& space = namespaces_[key.ns];
  if (space.active >= concurrency_) {
    space.parked.push_back(std::move(key));
    return;
  }
  ++space.active;
  passes_.spawn(run_pass(std::move(key), started_.insert(now)));
}

io::Task<> Runner::run_pass(kube::Key key, std::multiset<base::Instant>::iterator started) {
  try {
    const bool held = is_held_ && is_held_(key.ns);
    if (held) enqueue(key, held_retry);
    if (!held) co_await pass_(key);
  } catch (const std::exception& error) {
    io::log::error("a pass failed unexpectedly", {{"object", key.text()}, {"error", error.what()}});
    enqueue(key, retry_after_bug);
  }
  const base::Instant now = io::now();
  durations_.observe(std::chrono::duration<double>(now - *started).count());
  started_.erase(started);
  queue_.finish(key, now);
  changed_.notify();
  hand_on(key.ns, now);
}

void Runner::hand_on(const std::string& ns, base::Instant now) {
  const auto found = namespaces_.find(ns);
  if (found == namespaces_.end()) return;
  Namespace& space = found->second;
  --space.active;
  if (!space.parked.empty()) {
    start(std::move(space.parked.front()), now);
    space.parked.pop_front();
  } else if (space.active == 0) {
    namespaces_.erase(found);
  }
}

bool retry_status(Runner& runner, const kube::Key& key, const base::Error& error) {
  const bool stale = kube::is_conflict(error) || kube::is_not_found(error);
  runner.enqueue(key, stale ? stale_retry : status_retry);
  if (!stale && error.kind != base::ErrorKind::cancelled) {
    io::log::error("cannot write the status", {{"object", key.text()}, {"error", error.message}});
  }
  return stale;
}

}  // namespace rayway::controller
