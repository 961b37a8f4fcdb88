#include "controller/gateway_use.hpp"

#include "ray/sleep.hpp"

namespace rayway::controller {
namespace {

// What a caller of a sleeping cluster waits at most for the operator to notice.
constexpr base::Duration poll_interval = std::chrono::milliseconds(500);

}  // namespace

GatewayUse::GatewayUse(client::Api& api, const ray::GatewaySettings& gateway, OnChange on_change)
    : has_gateway_(!gateway.account.name.empty()),
      reader_(api, gateway.account),
      on_change_(std::move(on_change)) {}

io::Task<> GatewayUse::run() {
  while (!co_await io::cancelled()) {
    if (followed_.empty()) {
      co_await wanted_.wait();
      continue;
    }
    co_await reader_.refresh();
    for (const auto& [key, followed] : followed_) {
      const plan::cluster::Callers callers = callers_of(followed.mark);
      if (callers.presence != followed.told.presence) on_change_(key);
    }
    co_await io::sleep(poll_interval);
  }
}

plan::cluster::Callers GatewayUse::observe(const ray::Cluster& cluster) {
  if (!has_gateway_ || !ray::is_marked_for_sleep(cluster)) {
    forget(cluster.meta.key);
    return {};
  }
  if (followed_.empty()) wanted_.notify();
  Followed& followed = followed_[cluster.meta.key];
  followed.mark = ray::claim_mark(cluster.meta.uid);
  followed.told = callers_of(followed.mark);
  return followed.told;
}

plan::cluster::Callers GatewayUse::callers_of(const std::string& mark) const {
  using enum plan::cluster::Callers::Presence;
  if (reader_.read_at() == base::Time()) return {};
  if (!reader_.claims()) return {.presence = unreadable, .error = reader_.claims().error().message};
  const auto claimed = reader_.witnessed().contains(mark) ? certain : possible;
  return {.presence = reader_.claims()->contains(mark) ? claimed : none,
          .read_at = reader_.read_at()};
}

}  // namespace rayway::controller
