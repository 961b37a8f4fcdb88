#include "plan/job/plan.hpp"

#include "plan/job/policies.hpp"
#include "ray/job/validation.hpp"
#include "ray/names.hpp"

namespace rayway::plan::job {
namespace {

namespace phase = ray::phase;

void note_bad_edit(Pass& pass) {
  if (pass.job.generation == pass.status.observed_generation) return;
  pass.status.observed_generation = pass.job.generation;
  const auto problems = ray::validate(pass.job, pass.spec, pass.settings);
  if (problems.empty()) return;
  pass.plan.events.push_back(
      {true, "InvalidRayJobSpec", problems.front().text() + ". The attempt goes on as it began"});
}

void plan_attempt(Pass& pass) {
  ensure_metadata(pass);
  note_bad_edit(pass);
  if (pass.cluster != nullptr && !pass.status.cluster.says_the_same(pass.cluster->status)) {
    pass.status.cluster = pass.cluster->status;
  }
  if (pass.status.phase == phase::initializing) return plan_initializing(pass);
  if (pass.status.phase == phase::waiting) return plan_waiting(pass);
  plan_running(pass);
}

void plan_phase(Pass& pass) {
  const std::string& current = pass.job.status.phase;
  if (current.empty() || current == phase::invalid || current == phase::suspended) {
    plan_start(pass);
  } else if (current == phase::initializing || current == phase::waiting ||
             current == phase::running) {
    plan_attempt(pass);
  } else if (current == phase::suspending || current == phase::retrying) {
    plan_release(pass);
  } else if (pass.job.status.is_finished()) {
    plan_ending(pass);
  }
  if (pass.status.is_finished()) plan_deletion(pass);
}

}  // namespace

Plan plan(const ray::Job& job, const ray::Settings& settings, const Observed& observed,
          base::Time now) {
  Pass pass(job, settings, observed, now);
  if (ray::is_foreign_manager(pass.spec["managedBy"].text())) return {};
  if (job.meta.terminating) {
    plan_ending(pass);
  } else {
    remove_strays(pass);
    plan_phase(pass);
    plan_gang(pass);
  }
  return std::move(pass).finish_with_status();
}

}  // namespace rayway::plan::job
