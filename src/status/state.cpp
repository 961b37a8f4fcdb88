#include "status/state.hpp"

#include <format>

#include "ray/cluster_status.hpp"
#include "ray/cron_job.hpp"
#include "ray/drift.hpp"
#include "ray/names.hpp"
#include "ray/service/spec.hpp"
#include "ray/sleep.hpp"
#include "status/serve.hpp"
#include "status/words.hpp"

namespace rayway::status {
namespace {

using base::JsonView;
namespace condition = ray::condition;

JsonView condition_of(JsonView status, std::string_view type) {
  return status["conditions"].find("type", type);
}

bool holds(JsonView found) { return found["status"].text() == "True"; }

std::string explanation(JsonView found) {
  return one_line(found[found["message"].text().empty() ? "reason" : "message"]);
}

State unreported(JsonView object) {
  const JsonView manager = object["spec"]["managedBy"];
  if (ray::is_foreign_manager(manager.text())) {
    return {"Pending", Mood::busy, "it is left to " + one_line(manager), true};
  }
  return {"Pending", Mood::busy, "no operator has reported on it yet", true};
}

// KubeRay has no such condition, and carries along the last one of a cluster handed back to it.
// Unlike Rayway, it puts no generation on the conditions that it does write.
JsonView rayway_ready(JsonView status) {
  const JsonView ready = condition_of(status, condition::ready);
  const JsonView head = condition_of(status, condition::head_pod_ready);
  const bool left_behind = head.present() && ready["observedGeneration"].integer() > 0 &&
                           !head["observedGeneration"].present();
  return left_behind ? JsonView() : ready;
}

// KubeRay's `state` stays "ready" when pods fail, so the rest of the status is asked too.
std::string kuberay_waits(JsonView status) {
  const JsonView failure = condition_of(status, condition::replica_failure);
  const JsonView head = condition_of(status, condition::head_pod_ready);
  const std::int64_t ready = status["readyWorkerReplicas"].integer().value_or(0);
  const std::int64_t wanted = status["desiredWorkerReplicas"].integer().value_or(0);
  return join_present(
      {holds(failure) ? explanation(failure) : "",
       head.present() && !holds(head) ? "the head is not ready: " + explanation(head) : "",
       ready < wanted ? std::format("{} of {} workers are ready", ready, wanted) : ""},
      "; ");
}

// Empty unless the condition holds.
std::string gist_of(JsonView found) { return holds(found) ? gist(found["message"].text()) : ""; }

std::string troubles_of(JsonView side) { return join_present(Serve::read(side).troubles(), "; "); }

// Of a service that is ready.
State upgrade_state(JsonView service) {
  const JsonView status = service["status"];
  const JsonView rollback = condition_of(status, condition::rolling_back);
  const JsonView upgrade = condition_of(status, condition::upgrading);
  const JsonView rejected = condition_of(status, condition::upgrade_rejected);
  const auto percent = Serve::read(status["pendingServiceStatus"]).traffic;
  if (holds(rollback)) return {"RollingBack", Mood::busy, gist_of(rollback), false, percent};
  if (holds(rejected)) {
    return {"Rejected", Mood::bad,
            join_present({one_line(rejected["reason"]), gist_of(rejected)}, ": ")};
  }
  if (!holds(upgrade)) return {"Running", Mood::good};
  const bool paused = ray::parse_upgrade_order(
                          service["metadata"]["annotations"][ray::annotation::upgrade].text()) ==
                      ray::UpgradeOrder::pause;
  return {paused ? "Paused" : "Upgrading", paused ? Mood::idle : Mood::busy, gist_of(upgrade),
          false, percent};
}

}  // namespace

std::string State::text() const { return percent ? std::format("{} {}%", word, *percent) : word; }

State refusal(std::string_view reason, std::string_view message) {
  const bool invalid = reason.starts_with("Invalid") || reason == "ValidationFailed";
  return {invalid ? "Invalid" : "Pending", Mood::bad, one_line(message)};
}

State cluster_state(JsonView cluster) {
  const JsonView status = cluster["status"];
  if (status.members().empty()) return unreported(cluster);
  const JsonView ready = rayway_ready(status);
  const std::string_view reason = ready["reason"].text();
  if (reason == "InvalidSpec") {
    return refusal(reason, ready["message"].text());
  }
  const std::string_view state = status["state"].text();
  const JsonView sleep = ready.present() ? condition_of(status, condition::asleep) : JsonView();
  if (ray::shows_sleep(cluster)) return {"Asleep", Mood::idle, one_line(sleep["message"])};
  const bool suspend = cluster["spec"]["suspend"].is_true();
  if (holds(condition_of(status, condition::suspended)) || (suspend && state == "suspended")) {
    return {"Suspended", Mood::idle};
  }
  if (suspend || holds(condition_of(status, condition::suspending))) {
    return {"Suspending", Mood::busy, holds(ready) ? "" : one_line(ready["message"])};
  }
  if (state == "failed") return {"Failed", Mood::bad, one_line(status["reason"])};

  const std::string waits = ready.present() ? explanation(ready) : kuberay_waits(status);
  if (ready.present() ? holds(ready) : state == "ready" && waits.empty()) {
    const JsonView unapplied = condition_of(status, condition::spec_not_applied);
    const JsonView note =
        holds(unapplied) ? unapplied : condition_of(status, condition::pods_outdated);
    const bool noted = ready.present() && holds(note);
    return {"Ready", Mood::good, noted ? explanation(note) : one_line(sleep["message"])};
  }
  const bool was_ready = state == "ready" || holds(condition_of(status, condition::provisioned));
  return {was_ready ? "NotReady" : "Starting", Mood::busy, waits};
}

State job_state(JsonView job) {
  const JsonView status = job["status"];
  const std::string_view message = status["message"].text();

  const std::string phase = one_line(status["jobDeploymentStatus"]);
  const std::string in_ray = one_line(status["jobStatus"]);
  const std::string why = join_present({one_line(status["reason"]), one_line(message)}, ": ");
  if (phase.empty()) return unreported(job);
  if (phase == "ValidationFailed") return refusal(phase, message);
  if (phase == "Failed") return {phase, Mood::bad, why};
  if (phase == "Suspended") return {phase, Mood::idle};
  if (phase == "Complete") {
    return in_ray == "STOPPED" ? State{phase, Mood::idle, "the job was stopped"}
                               : State{phase, Mood::good};
  }
  if (phase == "Waiting") return {phase, Mood::busy, "submit the job, then set spec.jobId"};
  const auto why_or = [&](const std::string& usual) { return why.empty() ? usual : why; };
  if (phase == "Initializing") return {phase, Mood::busy, why_or("its cluster is not ready yet")};
  if (phase != "Running" || status["jobStatusCheckFailureStartTime"].present()) {
    return {phase, Mood::busy, why_or(phase == "Running" ? "its dashboard does not answer" : "")};
  }
  if (in_ray == "RUNNING") return {phase, Mood::good};
  return {phase, Mood::busy,
          in_ray.empty() ? why_or("Ray does not have the job yet") : "Ray says " + in_ray};
}

State service_state(JsonView service) {
  const JsonView status = service["status"];
  if (status.members().empty()) return unreported(service);
  if (holds(condition_of(status, condition::service_suspended))) return {"Suspended", Mood::idle};
  if (holds(condition_of(status, condition::service_suspending))) return {"Suspending", Mood::busy};

  const JsonView ready = condition_of(status, condition::ready);
  const std::string_view reason = ready["reason"].text();
  if (reason == ray::service_reason::invalid) return refusal(reason, ready["message"].text());
  if (reason == ray::service_reason::timed_out) return {"Failed", Mood::bad, explanation(ready)};
  const std::string troubles = join_present(
      {troubles_of(status["activeServiceStatus"]), troubles_of(status["pendingServiceStatus"])},
      "; ");
  if (ready.present() ? !holds(ready) : status["serviceStatus"].text() != "Running") {
    return {reason == ray::service_reason::no_endpoints ? "NotReady" : "Starting", Mood::busy,
            troubles.empty() ? explanation(ready) : one_line(troubles)};
  }
  State state = upgrade_state(service);
  if (state.mood == Mood::good && !troubles.empty()) state.mood = Mood::busy;
  if (state.mood != Mood::bad)
    state.detail = join_present({state.detail, one_line(troubles)}, "; ");
  if (state.detail.empty())
    state.detail = gist_of(condition_of(status, condition::spec_not_applied));
  return state;
}

State cron_job_state(JsonView cron_job) {
  const JsonView problem = cron_job["metadata"]["annotations"][ray::cron_annotation::message];
  if (problem.present()) return refusal("Invalid", problem.text());
  if (cron_job["spec"]["suspend"].is_true()) return {"Suspended", Mood::idle};
  const JsonView last = cron_job["status"]["lastScheduleTime"];
  if (!last.present()) return {"Pending", Mood::busy, "it has not run yet", true};
  return {"Scheduled", Mood::good, "it last ran at " + one_line(last)};
}

}  // namespace rayway::status
