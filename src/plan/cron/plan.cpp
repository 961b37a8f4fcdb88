#include "plan/cron/plan.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.hpp"
#include "kube/finalizers.hpp"
#include "plan/draft.hpp"
#include "ray/names.hpp"

namespace rayway::plan::cron {
namespace {

using Pass = Draft<Plan>;

// Sent unless it is the last one that was.
void notify(Pass& pass, Event event) {
  if (std::exchange(pass.plan.memory.notice, event) != event)
    pass.plan.events.push_back(std::move(event));
}

void patch_metadata(Pass& pass, const kube::Resource& kind, const kube::Meta& object,
                    json::object metadata) {
  pass.patch(kind, object, {{"metadata", std::move(metadata)}});
}

using ray::CronJob;
using ray::CronRules;
using ray::ScheduledJob;
// The oldest first.
using Jobs = std::vector<const ScheduledJob*>;

// The API server's own limit on a request.
constexpr base::Duration longest_request = std::chrono::minutes(1);
constexpr std::size_t max_message_size = 1024;

Jobs own_jobs(const CronJob& cron, const Observed& observed) {
  Jobs jobs;
  for (const auto& job : observed.jobs) {
    if (job->meta.controller_uid == cron.meta.uid) jobs.push_back(job.get());
  }
  std::ranges::stable_sort(jobs, {}, &ScheduledJob::tick);
  return jobs;
}

// The status has no need of ticks up to this one.
base::Time recorded(const CronJob& cron) { return cron.last_tick.value_or(cron.created); }

void release(Pass& pass, const ScheduledJob& job) {
  patch_metadata(pass, ray::jobs, job.meta,
                 {{"finalizers", kube::without_finalizer(job.finalizers, ray::tick_finalizer)}});
}

void release_jobs(Pass& pass, const CronJob* cron, const Observed& observed) {
  for (const auto& job : observed.jobs) {
    if (!job->is_held()) continue;
    const bool own = cron != nullptr && job->meta.controller_uid == cron->meta.uid;
    if (!own || (job->tick <= recorded(*cron) && pass.has_come(pass.plan.memory.doubt_ends))) {
      release(pass, *job);
    }
  }
}

std::optional<base::Time> unrecorded_tick(Pass& pass, const CronJob& cron, const Jobs& jobs) {
  for (const ScheduledJob* job : jobs | std::views::reverse) {
    if (job->tick > recorded(cron) && pass.has_come(job->tick)) return job->tick;
  }
  return std::nullopt;
}

void set_message(Pass& pass, const CronJob& cron, json::value message) {
  patch_metadata(pass, ray::cron_jobs, cron.meta,
                 {{"annotations", {{ray::cron_annotation::message, std::move(message)}}}});
}

void refuse(Pass& pass, const CronJob& cron, std::span<const ray::Problem> problems) {
  const std::string message = base::abbreviate(ray::describe(problems), max_message_size);
  if (cron.annotation(ray::cron_annotation::message) == message) return;
  const bool of_metadata = problems.front().kind == ray::Problem::Kind::metadata;
  notify(pass,
         {true, of_metadata ? "InvalidRayCronJobMetadata" : "InvalidRayCronJobSpec", message});
  set_message(pass, cron, json::string(message));
}

void trim_history(Pass& pass, const Jobs& jobs, ScheduledJob::Result result,
                  std::optional<std::size_t> limit) {
  if (!limit) return;
  for (std::size_t count = 0; const ScheduledJob* job : jobs | std::views::reverse) {
    if (job->result != result || job->meta.terminating) continue;
    if (++count > *limit) pass.remove(ray::jobs, job->meta, {}, "past the history limit");
  }
}

// True once no earlier job stands in the way.
bool make_room(Pass& pass, ray::Concurrency concurrency, const Jobs& jobs) {
  const auto first = std::ranges::find_if(jobs, &ScheduledJob::active);
  if (concurrency == ray::Concurrency::allow || first == jobs.end()) return true;
  if (concurrency == ray::Concurrency::forbid) {
    notify(pass,
           {false, "JobAlreadyActive",
            std::format("A job is due, and waits for RayJob {} to end: the concurrency policy "
                        "is Forbid",
                        (*first)->meta.key.name)});
    return false;
  }
  for (const ScheduledJob* job : jobs) {
    if (job->result == ScheduledJob::Result::none)
      pass.remove(ray::jobs, job->meta, {}, "replaced by the next");
  }
  return false;
}

void start_job(Pass& pass, const CronJob& cron, const CronRules& rules, const Jobs& jobs,
               base::Time tick) {
  const std::string name = cron.job_name(tick);
  const std::string& unsure = pass.plan.memory.unsure_job;
  if (rules.concurrency != ray::Concurrency::allow && !unsure.empty() && unsure != name) {
    // If it comes to exist, the policy must see it.
    if (!pass.has_come(pass.plan.memory.doubt_ends)) return;
    pass.add(
        {.verb = Action::Verb::ensure, .resource = ray::jobs, .name = unsure, .optional = true});
  } else if (make_room(pass, rules.concurrency, jobs)) {
    pass.add({.resource = ray::jobs, .name = name, .body = cron.build_job(tick)});
  }
}

void follow_schedule(Pass& pass, const CronJob& cron, const CronRules& rules, const Jobs& jobs) {
  const auto due = rules.schedule.latest(recorded(cron), pass.now, rules.zone);
  if (const auto next = rules.schedule.next(due.value_or(recorded(cron)), rules.zone)) {
    pass.has_come(*next);
  }
  if (!due) return pass.plan.memory.notice.reset();
  start_job(pass, cron, rules, jobs, *due);
}

// For a job whose annotation does not give its tick away.
std::optional<base::Time> tick_made_already(const CronJob& cron, const CronRules& rules,
                                            const Jobs& jobs, base::Time now) {
  const auto due = rules.schedule.latest(recorded(cron), now, rules.zone);
  if (!due) return std::nullopt;
  const std::string name = cron.job_name(*due);
  const auto is_named = [&](const ScheduledJob* job) { return job->meta.key.name == name; };
  return std::ranges::any_of(jobs, is_named) ? due : std::nullopt;
}

void plan_valid(Pass& pass, const CronJob& cron, const CronRules& rules, const Jobs& jobs,
                bool first_sight) {
  if (cron.annotation(ray::cron_annotation::message)) set_message(pass, cron, nullptr);
  trim_history(pass, jobs, ScheduledJob::Result::succeeded, rules.successful_limit);
  trim_history(pass, jobs, ScheduledJob::Result::failed, rules.failed_limit);
  if (!cron.suspended) return follow_schedule(pass, cron, rules, jobs);
  const Event suspended{false, "SuspendedRayCronJob", "Suspended; no jobs are made"};
  // A restart of the operator is no news.
  if (first_sight) pass.plan.memory.notice = suspended;
  notify(pass, suspended);
}

}  // namespace

Plan plan(const CronJob* cron, const ray::Settings& settings, std::string_view operator_zone,
          const Observed& observed, base::Time now) {
  if (cron != nullptr && cron->meta.terminating) cron = nullptr;
  const std::string uid = cron != nullptr ? cron->meta.uid : "";
  const bool first_sight = observed.memory.uid != uid;
  Pass pass({.memory = first_sight ? Memory{.uid = uid} : observed.memory}, now);
  if (cron == nullptr) {
    release_jobs(pass, nullptr, observed);
    return std::move(pass).finish();
  }

  const Jobs jobs = own_jobs(*cron, observed);
  const auto rules = ray::read_rules(*cron, settings, operator_zone);
  pass.plan.last_tick = unrecorded_tick(pass, *cron, jobs);
  if (rules && !pass.plan.last_tick) {
    pass.plan.last_tick = tick_made_already(*cron, *rules, jobs, now);
  }
  if (pass.plan.last_tick) return std::move(pass.plan);

  release_jobs(pass, cron, observed);
  if (rules) {
    plan_valid(pass, *cron, *rules, jobs, first_sight);
  } else {
    refuse(pass, *cron, rules.error());
  }
  return std::move(pass).finish();
}

std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now) {
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const Action::Verb verb = actions[i].verb;
    const Outcome::Kind outcome = outcomes[i].kind;
    const bool unknown = outcome == Outcome::Kind::unknown;
    if (verb == Action::Verb::ensure && !unknown) memory.unsure_job.clear();
    if (verb != Action::Verb::create || outcome == Outcome::Kind::refused) continue;
    memory.unsure_job = unknown ? actions[i].name : "";
    if (outcome != Outcome::Kind::done) memory.doubt_ends = now + longest_request;
  }
  return record_outcomes(memory.failures, actions, outcomes, now);
}

}  // namespace rayway::plan::cron
