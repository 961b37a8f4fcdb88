#include "ray/sleep.hpp"

#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "plan/cluster/asking.hpp"
#include "plan/cluster/policies.hpp"
#include "plan/cluster/suspension.hpp"
#include "ray/activity.hpp"

// A cluster that has been idle long enough gets the record, at which the gateway stops admitting.
// If it is idle after that too, it is suspended. Anything else, and any doubt, removes the record.
namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;
using Presence = Callers::Presence;

constexpr auto activity = ray::HeadQuestion::Kind::activity;
// For the gateway's replicas to see the record.
constexpr base::Duration settling_time = 3s;
// An older answer decides nothing.
constexpr base::Duration answer_lifetime = 5s;
constexpr base::Duration claims_poll = 250ms;
constexpr std::size_t max_error_size = 300;
constexpr std::string_view called = "Called";

struct Hindrance {
  std::string_view reason;
  std::string text;
};

Hindrance user(std::string_view who) { return {"InUse", std::format("{} keeps it awake", who)}; }

Hindrance doubt(std::string_view why) {
  return {"ActivityUnknown", "it stays awake, since " + base::abbreviate(why, max_error_size)};
}

void report(Pass& pass, bool asleep, std::string_view reason, std::string message) {
  pass.conditions[ray::condition::asleep] =
      kube::Condition{.status = kube::condition_status(asleep),
                      .reason = std::string(reason),
                      .message = std::move(message)};
}

// No version guards it: a record that comes late is checked again, and removing one is always safe.
void write_record(Pass& pass, json::value value, std::string why) {
  const json::object annotations{{ray::annotation::asleep_since, std::move(value)}};
  pass.add({.verb = Action::Verb::patch,
            .resource = ray::clusters,
            .name = pass.cluster.meta.key.name,
            .body = {{"metadata", {{"uid", pass.cluster.meta.uid}, {"annotations", annotations}}}},
            .noun = "Sleep",
            .subject = "record sleep",
            .note = std::move(why)});
}

bool has_record(const Pass& pass) {
  return pass.cluster.annotations.contains(ray::annotation::asleep_since);
}

void wake(Pass& pass, const std::string& why) {
  pass.plan.memory.lull.reset();
  pass.plan.memory.closed_at.reset();
  if (has_record(pass)) write_record(pass, nullptr, why);
}

// A claim may end before the pods have gone, so the condition remembers it.
bool is_called(const Pass& pass) {
  const kube::Condition* stored = pass.cluster.status.conditions.find(ray::condition::asleep);
  return pass.observed.callers.presence == Presence::certain ||
         (stored != nullptr && stored->reason == called);
}

void report_sleep(Pass& pass) {
  if (is_called(pass)) return report(pass, true, called, "it wakes once its last pods have gone");
  std::string message = "it is asleep; a connection through the gateway wakes it";
  if (pass.observed.callers.presence == Presence::unreadable) {
    message = "it is asleep, and cannot be woken while the gateway's Lease cannot be read: " +
              base::abbreviate(pass.observed.callers.error, max_error_size);
  }
  report(pass, true, "Idle", std::move(message));
}

// Nothing if the cluster is not to sleep.
std::optional<base::Duration> find_limit(Pass& pass) {
  if (!pass.cluster.annotations.contains(ray::annotation::sleep_after)) return std::nullopt;
  auto limit = ray::idle_limit(pass.cluster);
  if (limit && pass.settings.gateway.account.name.empty()) {
    limit = base::invalid(
        "only the gateway wakes a cluster, and the operator knows of none; install it with "
        "gateway.enabled=true");
  }
  if (!limit) {
    pass.unapplied.push_back(std::format("metadata.annotations[{}]: {}",
                                         ray::annotation::sleep_after, limit.error().message));
    return std::nullopt;
  }
  return pass.spec["suspend"].is_true() ? std::nullopt : std::optional(*limit);
}

// What can be told without asking Ray.
std::optional<Hindrance> find_outside(const Pass& pass) {
  const Callers& callers = pass.observed.callers;
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || !head->ready || head->ip.empty()) return doubt("the head is not ready");
  if (!pass.census.terminating.empty()) {
    return doubt(std::format("pod {} is terminating", pass.census.terminating.front()->name()));
  }
  if (!pass.observed.open_job.empty()) return user("RayJob " + pass.observed.open_job);
  if (callers.presence == Presence::none) return std::nullopt;
  if (callers.presence == Presence::unread) return doubt("the gateway's Lease is not read yet");
  if (callers.presence == Presence::unreadable) {
    return doubt("the gateway's Lease cannot be read: " + callers.error);
  }
  return user("a connection through the gateway");
}

std::optional<Hindrance> find_inside(const Memory::Exchange* last) {
  if (last == nullptr) return doubt("the head has not answered yet");
  if (!last->answer.silence.empty()) {
    return doubt("the head's dashboard does not say what runs: " + last->answer.silence);
  }
  const std::string who = ray::Activity::read(last->answer.details).user;
  return who.empty() ? std::nullopt : std::optional(user(who));
}

void ask_at(Pass& pass, base::Time time) {
  if (time <= pass.now) return ask_head(pass, activity);
  pass.wake_at(time);
}

// A lull is not stored, so after a restart the cluster is idle for the whole limit again.
std::optional<Hindrance> follow_lull(Pass& pass, base::Duration limit) {
  if (auto outside = find_outside(pass)) {
    // A job's end causes no pass here.
    if (!pass.observed.open_job.empty()) pass.wake_at(pass.now + 5s);
    return outside;
  }
  const Memory::Exchange* last = last_exchange(pass, activity);
  const base::Duration interval = std::clamp<base::Duration>(limit / 10, 1s, 30s);
  ask_at(pass, last != nullptr ? last->answered_at + interval : pass.now);
  if (auto inside = find_inside(last)) return inside;
  std::optional<Memory::Lull>& lull = pass.plan.memory.lull;
  std::string history = ray::Activity::read(last->answer.details).history;
  if (!lull || lull->history != history) lull = {pass.now, std::move(history)};
  return std::nullopt;
}

// Whether Ray's last answer is recent, and to a question put no earlier than `time`.
bool has_answered_since(Pass& pass, base::Time time) {
  const Memory::Exchange& last = *last_exchange(pass, activity);
  if (last.question.asked_at >= time && pass.now < last.answered_at + answer_lifetime) return true;
  ask_at(pass, time);
  return false;
}

// The claims are read last: they cover a caller that a slow replica let in meanwhile.
bool passes_recheck(Pass& pass) {
  std::optional<base::Time>& closed_at = pass.plan.memory.closed_at;
  if (!closed_at) closed_at = pass.now;
  if (!has_answered_since(pass, *closed_at + settling_time)) return false;
  if (pass.observed.callers.read_at > last_exchange(pass, activity)->answered_at) return true;
  pass.wake_at(pass.now + claims_poll);
  return false;
}

void plan_awake(Pass& pass, base::Duration limit) {
  if (const auto hindrance = follow_lull(pass, limit)) {
    report(pass, false, hindrance->reason, hindrance->text);
    return wake(pass, hindrance->text);
  }
  const base::Time due = pass.plan.memory.lull->since + limit;
  report(pass, false, "Idle", "unless it is used, it goes to sleep at " + base::format_time(due));
  if (!has_record(pass)) {
    pass.plan.memory.closed_at.reset();
    if (!has_answered_since(pass, due)) return;
    write_record(pass, json::value(base::format_time(pass.now)),
                 std::format("idle for {}, so it goes to sleep",
                             pass.cluster.annotation(ray::annotation::sleep_after)));
  } else if (due > pass.now || !ray::asleep_since(pass.cluster)) {
    wake(pass, "it stays awake, since it is not known to have been idle");
  } else if (passes_recheck(pass)) {
    report_sleep(pass);
  }
}

}  // namespace

void plan_sleep(Pass& pass) {
  pass.conditions[ray::condition::asleep] = std::nullopt;
  const std::optional<base::Duration> limit = find_limit(pass);
  const bool recorded = ray::asleep_since(pass.cluster).has_value();
  // Without the record, the gateway would admit callers to a head that is about to go.
  if (recorded && has_begun_suspension(pass)) {
    pass.plan.memory.lull.reset();
    return report_sleep(pass);
  }
  if (!limit) return wake(pass, "it is no longer to sleep");
  if (!recorded || !is_as_good_as_empty(pass)) return plan_awake(pass, *limit);
  if (!is_called(pass)) return report_sleep(pass);
  const std::string why = "a connection through the gateway wakes it";
  report(pass, false, "InUse", why);
  wake(pass, why);
}

bool is_asleep(const Pass& pass) {
  const auto found = pass.conditions.find(ray::condition::asleep);
  return found != pass.conditions.end() && found->second && found->second->status == "True";
}

}  // namespace rayway::plan::cluster
