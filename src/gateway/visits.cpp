#include "gateway/visits.hpp"

namespace rayway::gateway {
namespace {

// The operator sees even the shortest request, and a caller that polls causes no writes of its own.
constexpr base::Duration linger = std::chrono::seconds(5);

}  // namespace

// Also for a cluster that may not sleep, since it can be annotated while a request is open.
Visits::Ticket Visits::begin(const route::Route& route) {
  if (!route.has_cluster || route.balances()) return nullptr;
  const auto [visit, is_first] = visits_.try_emplace(route.cluster);
  if (is_first && !route.sleep_mark.empty()) arrival.notify();
  visit->second.fresh = true;
  return visit->second.ticket;
}

ray::ClaimMarks Visits::sweep(const Routes& routes, base::Instant now) {
  for (auto& [cluster, visit] : visits_) {
    if (std::exchange(visit.fresh, false) || visit.ticket.use_count() > 1) visit.last_seen = now;
  }
  std::erase_if(visits_, [&](const auto& entry) { return now >= entry.second.last_seen + linger; });
  ray::ClaimMarks marks;
  for (const auto& [cluster, visit] : visits_) {
    const route::RouteRef route = routes.table().find({.key = cluster});
    if (route && !route->sleep_mark.empty()) marks.insert(route->sleep_mark);
  }
  return marks;
}

}  // namespace rayway::gateway
