#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "plan/cluster/children.hpp"
#include "plan/cluster/draining.hpp"
#include "plan/cluster/policies.hpp"
#include "plan/cluster/rolling.hpp"
#include "ray/change_options.hpp"
#include "ray/disruption_budget.hpp"
#include "ray/drift.hpp"
#include "ray/spec_hash.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_groups_named = 5;
constexpr base::Duration time_to_serve = 10min;

// Once a roll is asked for, pods without a hash get one, so that any later edit shows. It would
// be false if the spec's credentials were not yet in force.
bool may_stamp(const Pass& pass) {
  const ray::Pod* head = pass.census.head();
  return head != nullptr && ray::has_credentials_of_spec(pass.cluster, pass.spec, *head);
}

Pods find_outdated(Pass& pass, const ray::Group& group, const Pods& pods, bool stamps) {
  ray::DriftCheck drift(pass.cluster, pass.spec, group);
  Pods outdated;
  for (const ray::Pod* pod : pods) {
    if (drift.is_outdated(*pod)) {
      outdated.push_back(pod);
    } else if (stamps && pod->group_hash.empty() && pass.has_room()) {
      json::object stamp;
      stamp[ray::annotation::group_hash] = ray::group_hash(pass.spec, group);
      pass.annotate_pod(*pod, std::move(stamp));
    }
  }
  return outdated;
}

std::string describe_progress(const Pass& pass, const ray::Group& group) {
  for (const ray::Pod* pod : pass.census.group(group.name)) {
    if (pod->drain_deadline) {
      const std::string failure = drain_failure(pass);
      return std::format("{} drains until {} at most{}{}", pod->name(),
                         base::format_time(*pod->drain_deadline), failure.empty() ? "" : ", but ",
                         failure);
    }
    if (!pod->ready) return std::format("the roll waits for {} to be ready", pod->name());
  }
  for (const ray::Pod* pod : pass.census.terminating) {
    if (pod->group == group.name && pod->deletion_deadline >= pass.now) {
      return std::format("{} drains until {} at most", pod->name(),
                         base::format_time(*pod->deletion_deadline));
    }
  }
  return "they are being replaced";
}

void report_drift(Pass& pass, bool rolls) {
  const bool stamps = rolls && may_stamp(pass);
  std::vector<std::string> parts;
  std::string_view reason = ray::outdated::spec_changed;
  for (const ray::Group& group : pass.spec.workers()) {
    const Pods& pods = pass.census.group(group.name);
    const Pods outdated = find_outdated(pass, group, pods, stamps);
    if (outdated.empty()) continue;
    std::string part = std::format("{} of {} pods of group {} differ from the spec",
                                   outdated.size(), pods.size(), group.name);
    if (rolls) {
      const std::string hold = find_roll_hold(pass, group, *outdated.front());
      if (reason != ray::outdated::roll_held) {
        reason = hold.empty() ? ray::outdated::rolling : ray::outdated::roll_held;
      }
      part += ": " + (hold.empty() ? describe_progress(pass, group) : "no roll, since " + hold);
    }
    parts.push_back(std::move(part));
  }
  if (parts.size() > most_groups_named) {
    const std::size_t more = parts.size() - most_groups_named;
    parts.resize(most_groups_named);
    parts.push_back(std::format("so do pods of {} more groups", more));
  }
  if (!parts.empty() && !rolls) {
    parts.push_back(std::format("to replace them one by one, annotate the RayCluster with {}=1",
                                ray::annotation::roll_workers));
  }
  for (const ray::Pod* head : find_outdated(pass, pass.spec.head(), pass.census.heads, stamps)) {
    parts.push_back(
        std::format("head pod {} differs from the spec; no roll replaces it, so delete it when its "
                    "work may end",
                    head->name()));
  }
  if (parts.empty()) return;
  pass.conditions[ray::condition::pods_outdated] = kube::Condition{
      .status = "True", .reason = std::string(reason), .message = base::join(parts, "; ")};
}

// The operator drains such a worker before it deletes it, but hears of an eviction too late.
void note_own_hooks(Pass& pass) {
  const std::string_view key = ray::annotation::worker_drain_timeout;
  if (ray::parse_drain_timeout(pass.cluster.annotation(key)) <= 0s) return;
  const auto hooked = std::ranges::find_if(pass.spec.workers(), [](const ray::Group& group) {
    return group.ray_container()["lifecycle"]["preStop"].present();
  });
  if (hooked == pass.spec.workers().end()) return;
  pass.unapplied.push_back(std::format(
      "metadata.annotations[{}]: workers of group {} do not drain when they are evicted, since "
      "they have a preStop hook of their own; remove it",
      key, hooked->name));
}

// A service's worker that gets no replica has no proxy, and so is never ready.
std::int64_t count_budgeted(Pass& pass) {
  const std::int64_t wanted = pass.spec.wanted_workers();
  if (pass.cluster.origin_kind != ray::serve_services.kind ||
      !ray::ChangeOptions::read(pass.cluster).budget) {
    return wanted;
  }
  std::int64_t spare = 0;
  for (const ray::Pod* worker : pass.census.all_workers()) {
    if (worker->ready || worker->phase != ray::Pod::Phase::running || worker->ray_restarted)
      continue;
    const base::Time due = worker->created + time_to_serve;
    if (pass.now < due) {
      pass.wake_at(due);
    } else {
      ++spare;
    }
  }
  return std::max<std::int64_t>(wanted - spare, 0);
}

void plan_budget(Pass& pass) {
  using State = Listing<ray::Child>::State;
  const Listing<ray::Child>& budgets = pass.observed.budgets;
  std::optional<json::object> desired =
      ray::build_disruption_budget(pass.cluster, count_budgeted(pass));
  if (budgets.state == State::listed) {
    plan_optional(pass, ray::disruption_budgets, budgets.items,
                  ray::disruption_budget_name(pass.cluster), std::move(desired));
  } else if (desired && budgets.state == State::failing) {
    pass.unapplied.push_back(std::format("metadata.annotations[{}]: {}",
                                         ray::annotation::disruption_budget, budgets.error));
  }
}

}  // namespace

void plan_change(Pass& pass) {
  pass.unapplied.append_range(ray::find_unreadable_options(pass.cluster));
  plan_budget(pass);
  note_own_hooks(pass);
  pass.conditions[ray::condition::pods_outdated] = std::nullopt;
  // Then every pod goes anyway.
  if (pass.recreating || find_suspension(pass) != Suspension::none) return;
  report_drift(pass, ray::ChangeOptions::read(pass.cluster).roll.has_value());
  ask_for_drains(pass);
}

}  // namespace rayway::plan::cluster
