#include "plan/cluster/rolling.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "plan/cluster/draining.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/change_options.hpp"
#include "ray/drift.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

// A worker that Ray turns away can look ready for a moment.
constexpr base::Duration settling_time = 3s;

bool is_available(Pass& pass, const ray::Pod& pod) {
  if (!pod.ready || follows_earlier_head(pass, pod)) return false;
  // The time is the node's; one whose clock is far ahead must not hold the roll.
  const bool settled = std::chrono::abs(pass.now - pod.ready_since) >= settling_time;
  if (!settled) pass.wake_at(pod.ready_since + settling_time);
  return settled;
}

// A pod that outstays its grace period is on a lost node, or held by a finalizer.
std::int64_t count_draining(const Pass& pass, const ray::Group& group) {
  std::set<std::string_view> replicas;
  for (const ray::Pod* pod : pass.census.terminating) {
    if (pod->group == group.name && pod->phase == ray::Pod::Phase::running &&
        pod->deletion_deadline >= pass.now) {
      replicas.insert(pod->replica_name.empty() ? pod->name() : pod->replica_name);
    }
  }
  return std::ssize(replicas);
}

bool has_started(const Replica& replica) {
  return std::ranges::any_of(
      replica.pods, [](const ray::Pod* pod) { return pod->phase != ray::Pod::Phase::pending; });
}

}  // namespace

std::string find_roll_hold(const Pass& pass, const ray::Group& group, const ray::Pod& worker) {
  if (group.hosts > 1 && !pass.settings.index_workers) {
    return "its replicas cannot be told apart; turn on the feature gate RayMultiHostIndexing";
  }
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || !head->ready) return "the head is not ready";
  const std::string misfit = ray::find_misfit(pass.cluster, pass.spec, group, *head, worker);
  if (misfit.empty()) return "";
  return misfit +
         "; undo that, or restart the whole cluster by setting spec.suspend and taking it back";
}

std::int64_t roll(Pass& pass, const ray::Group& group, std::vector<Replica>& kept,
                  std::int64_t leaving) {
  const auto step = ray::ChangeOptions::read(pass.cluster).roll;
  if (!step || pass.blocker != nullptr || pass.hold) return 0;
  ray::DriftCheck drift(pass.cluster, pass.spec, group);
  const auto find_outdated = [&](const Replica& replica) {
    return std::ranges::find_if(replica.pods,
                                [&](const ray::Pod* pod) { return drift.is_outdated(*pod); });
  };
  const auto is_current = [&](const Replica& replica) {
    return find_outdated(replica) == replica.pods.end();
  };
  if (std::ranges::all_of(kept, is_current)) return 0;
  const auto is_up = [&](const Replica& replica) {
    return std::cmp_greater_equal(replica.pods.size(), group.hosts) &&
           std::ranges::all_of(replica.pods,
                               [&](const ray::Pod* pod) { return is_available(pass, *pod); });
  };

  // A replacement is made while its predecessor drains; the step ends when both are done.
  const std::int64_t wanted = group.wanted_replicas();
  const std::int64_t limit = std::max<std::int64_t>(step->of(wanted), 1);
  std::int64_t may_drain = limit - leaving - count_draining(pass, group);
  std::int64_t may_lose = limit - (wanted - std::ranges::count_if(kept, is_up));

  // The order is the same in each pass, so a delete that got no answer is the one that is repeated.
  rank_replicas(kept);
  std::ranges::reverse(kept);
  std::vector<Replica> staying;
  const auto goes = [&](const Replica& replica) {
    if (is_current(replica)) return false;
    const bool started = has_started(replica);
    const bool up = is_up(replica);
    if ((started && may_drain <= 0) || (up && may_lose <= 0)) return false;
    if (!find_roll_hold(pass, group, **find_outdated(replica)).empty()) return false;
    may_drain -= started ? 1 : 0;
    may_lose -= up ? 1 : 0;
    return true;
  };
  for (Replica& replica : kept) {
    if (!goes(replica)) {
      staying.push_back(std::move(replica));
      continue;
    }
    for (const ray::Pod* pod : replica.pods) retire(pass, *pod, "it differs from the spec");
  }
  const std::int64_t retired = std::ssize(kept) - std::ssize(staying);
  kept = std::move(staying);
  return retired;
}

}  // namespace rayway::plan::cluster
