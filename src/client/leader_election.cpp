#include "client/leader_election.hpp"

#include <algorithm>

#include "base/backoff.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/resource.hpp"

namespace rayway::client {
namespace {

constexpr auto release_timeout = std::chrono::seconds(3);

// Another write came first.
bool lost_race(const base::Result<>& outcome) {
  return !outcome &&
         (kube::is_conflict(outcome.error()) || kube::is_already_exists(outcome.error()));
}

}  // namespace

LeaderElection::LeaderElection(Api& api, kube::Key lease, kube::LeaseTiming timing)
    : api_(api),
      key_(std::move(lease)),
      timing_(timing),
      lease_(key_, io::host_name() + "_" + std::to_string(io::random_number()), timing) {}

bool LeaderElection::is_leading() const { return lease_.is_leading(io::now()); }

io::Task<bool> LeaderElection::acquire() {
  std::string announced;
  while (true) {
    co_await attempt(base::Instant::max());
    if (is_leading()) break;
    if (const std::string holder = lease_.holder(); !holder.empty() && holder != announced) {
      announced = holder;
      io::log::info("Waiting for the lease", {{"lease", key_.text()}, {"holder", holder}});
    }
    base::Backoff jitter(timing_.retry_period, timing_.retry_period);
    if (!co_await io::sleep(timing_.retry_period / 2 + jitter.next(io::random_number()))) {
      co_return false;
    }
  }
  io::log::info("Became the leader", {{"lease", key_.text()}, {"holder", lease_.holder()}});
  co_return true;
}

io::Task<> LeaderElection::hold() {
  while (is_leading()) {
    const base::Instant term_end = lease_.leading_until();
    if (!co_await io::sleep_until(std::min(io::now() + timing_.retry_period, term_end))) co_return;
    if (is_leading()) co_await attempt(term_end);
  }
  io::log::error("Lost the lease", {{"lease", key_.text()}, {"holder", lease_.holder()}});
}

io::Task<> LeaderElection::release() { return io::shield(hand_back()); }

io::Task<base::Result<>> LeaderElection::read(base::Instant deadline) {
  const auto reply = co_await api_.send_urgently("GET", kube::leases.path(key_), {}, deadline);
  if (!reply && !kube::is_not_found(reply.error())) co_return std::unexpected(reply.error());
  lease_.observe(reply.value_or(nullptr), io::now());
  co_return base::Result<>();
}

io::Task<base::Result<>> LeaderElection::claim(base::Instant deadline) {
  const base::Instant asked = io::now();
  const auto object = lease_.claim(asked, io::wall_time());
  if (!object) co_return base::Result<>();
  std::string path = lease_.exists() ? kube::leases.path(key_) : kube::leases.path(key_.ns);
  const auto reply = co_await api_.send_urgently(lease_.exists() ? "PUT" : "POST", std::move(path),
                                                 base::to_text(*object), deadline);
  if (!reply) co_return std::unexpected(reply.error());
  lease_.claimed(*reply, asked);
  co_return base::Result<>();
}

io::Task<> LeaderElection::attempt(base::Instant deadline) {
  // A connection that has gone silent must leave time for another try.
  deadline = std::min(deadline, io::now() + timing_.renew_deadline / 2);
  base::Result<> outcome;
  // The leader knows the latest version, so a renewal is one request.
  const bool renewing = is_leading();
  if (renewing) outcome = co_await claim(deadline);
  if (!renewing || (!outcome && outcome.error().kind == base::ErrorKind::remote)) {
    outcome = co_await read(deadline);
    if (outcome) outcome = co_await claim(deadline);
  }
  if (outcome || lost_race(outcome) || outcome.error().kind == base::ErrorKind::cancelled) {
    last_failure_.clear();
  } else if (std::exchange(last_failure_, outcome.error().message) != outcome.error().message) {
    io::log::error("Cannot take or renew the lease; retrying",
                   {{"lease", key_.text()},
                    {"error", last_failure_},
                    {"fix", "check --leader-election-namespace and access to its leases"}});
  }
}

io::Task<> LeaderElection::hand_back() {
  const base::Instant deadline = io::now() + release_timeout;
  if (!lease_.release(io::wall_time())) co_return;
  // A renewal that was cancelled may still have been written.
  base::Result<> outcome = co_await read(deadline);
  if (const auto object = lease_.release(io::wall_time()); outcome && object) {
    const auto reply = co_await api_.send_urgently("PUT", kube::leases.path(key_),
                                                   base::to_text(*object), deadline);
    if (!reply) outcome = std::unexpected(reply.error());
  }
  if (!outcome) {
    io::log::warn("Cannot release the lease; it will expire",
                  {{"lease", key_.text()}, {"error", outcome.error().message}});
  }
}

}  // namespace rayway::client
