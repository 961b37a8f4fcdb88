#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/scope.hpp"
#include "checks/live/start_line.hpp"
#include "checks/live/verdicts.hpp"
#include "ray/cron_job.hpp"
#include "ray/names.hpp"
#include "ray/sleep.hpp"

// What the operator has made of Ray's own objects.
namespace rayway::checks::live {
namespace {

using base::JsonView;
using namespace std::chrono_literals;

constexpr std::string_view redis_finalizer = "ray.io/gcs-ft-redis-cleanup-finalizer";

Diagnosis deletion(const Snapshot& snapshot, JsonView object) {
  const JsonView metadata = object["metadata"];
  const auto waited = snapshot.since(metadata["deletionTimestamp"]);
  const json::array& finalizers = metadata["finalizers"].items();
  if (waited < 2min || finalizers.empty()) return {};
  const auto redis = std::ranges::find_if(
      finalizers, [](JsonView name) { return name.text() == redis_finalizer; });
  const auto held = redis != finalizers.end() ? redis : finalizers.begin();
  const std::string removal = kubectl(
      snapshot, std::format("patch {} --type=json -p "
                            "'[{{\"op\":\"remove\",\"path\":\"/metadata/finalizers/{}\"}}]'",
                            kubectl_name(subject_of(object)), held - finalizers.begin()));
  if (redis == finalizers.end()) {
    return Verdict{
        &rule::deletion_stuck,
        std::format("was deleted {} ago, and finalizer {} holds it.", span_text(waited),
                    JsonView(*held).text()),
        "Check that the finalizer's controller runs. If it is gone for good:\n  " + removal};
  }
  const Event* event = snapshot.warning(subject_of(object), "FailedToCreateRedisCleanupJob");
  return Verdict{
      &rule::redis_cleanup_stuck,
      std::format("was deleted {} ago, and waits for its keys to be removed from Redis.{}",
                  span_text(waited), event != nullptr ? quote("Operator", event->message) : ""),
      "Let it go, and delete its keys in Redis yourself:\n  " + removal};
}

Diagnosis refusal(const Snapshot& snapshot, JsonView object) {
  const JsonView status = object["status"];
  const JsonView unapplied = status["conditions"].find("type", "SpecNotApplied");
  const std::string subject = subject_of(object);
  const std::string_view uid = object["metadata"]["uid"].text();
  const bool silent = status.members().empty();
  std::string_view why = status["conditions"].find("reason", "ValidationFailed")["message"].text();
  if (status["jobDeploymentStatus"].text() == "ValidationFailed") why = status["message"].text();
  if (why.empty()) why = object["metadata"]["annotations"][ray::cron_annotation::message].text();
  // A service runs on without such parts, and has more to tell.
  const bool is_service = object["kind"].text() == ray::serve_services.kind;
  if (unapplied["status"].text() == "True" && !is_service) why = unapplied["message"].text();
  // KubeRay does not always record the generation that it has seen, so the event must be fresh too.
  const Event* event = snapshot.warning(subject, "Invalid", uid);
  if (why.empty() && event != nullptr &&
      (silent ||
       (snapshot.now - event->last < 10min &&
        status["observedGeneration"].integer() < object["metadata"]["generation"].integer()))) {
    why = event->message;
  }
  if (why.empty()) return {};
  const bool partly = !is_service && unapplied["reason"].text() == "PartlyApplied";
  return Verdict{
      &rule::operator_refused,
      (partly ? "is only partly applied." : "is refused by its operator.") + quote("Operator", why),
      "Change what the operator names, and apply it again.",
      partly ? Severity::warning : Severity::error};
}

Diagnosis suspension(const Snapshot& snapshot, JsonView object) {
  if (ray::shows_sleep(object)) {
    return Verdict{
        &rule::asleep, "is asleep.",
        "Connect through the gateway, or wake it by hand:\n  " +
            kubectl(snapshot, std::format("annotate {} {}-", kubectl_name(subject_of(object)),
                                          ray::annotation::asleep_since))};
  }
  if (!object["spec"]["suspend"].is_true()) return {};
  const JsonView queue = object["metadata"]["labels"]["kueue.x-k8s.io/queue-name"];
  if (queue.present()) {
    return Verdict{&rule::suspended, std::format("waits in Kueue's queue {}.", queue.text()),
                   "See what it lacks:\n  " + kubectl(snapshot, "describe workloads")};
  }
  return Verdict{&rule::suspended, "is suspended.",
                 kubectl(snapshot, "patch " + kubectl_name(subject_of(object)) +
                                       R"( --type=merge -p '{"spec":{"suspend":false}}')")};
}

Diagnosis neglect(const Snapshot& snapshot, JsonView object) {
  const std::string subject = subject_of(object);
  if (!object["status"].members().empty() ||
      std::ranges::contains(snapshot.pods, subject, &PodSet::owner) ||
      std::ranges::contains(snapshot.events, subject, &Event::subject)) {
    return {};
  }
  const std::string_view manager = object["spec"]["managedBy"].text();
  const auto age = snapshot.age(object);
  if (ray::is_foreign_manager(manager)) {
    return Verdict{&rule::operator_not_acting,
                   std::format("is left to {}, which has not acted on it.", manager),
                   "Check that controller.", Severity::warning};
  }
  // A RayCronJob has no status until its first run.
  const bool may_be_early = age < 15s || object["kind"].text() == ray::cron_jobs.kind;
  return Verdict{
      &rule::operator_not_acting,
      std::format("is {} old, and no operator has acted on it.", span_text(age)),
      std::format("Check that an operator runs and watches namespace {}:\n  kubectl get "
                  "pods -A -l 'app.kubernetes.io/name in (rayway,kuberay,kuberay-operator)'",
                  snapshot.ns),
      may_be_early ? Severity::info : Severity::error};
}

Verdict job_failure(const Snapshot& snapshot, JsonView job, bool has_cluster) {
  const std::string_view reason = job["status"]["reason"].text();
  const std::string logs = kubectl(snapshot, "logs job/" + job["metadata"]["name"].string());
  const std::string_view mode = job["spec"]["submissionMode"].text();
  std::string fix = mode.empty() || mode == "K8sJobMode" ? "Read the job's output:\n  " + logs
                    : has_cluster ? "Read the job's output with `ray job logs`."
                                  : "Its log has gone with its cluster; next time, keep that for a "
                                    "while with ttlSecondsAfterFinished.";
  if (reason.ends_with("DeadlineExceeded")) {
    fix = "Raise the deadline, or see why the cluster or the job was slow.";
  } else if (reason.contains("StatusCheck")) {
    fix = "Let the operator reach the head's dashboard port; a NetworkPolicy often forbids that.";
  } else if (job["status"]["observedGeneration"].present()) {
    // Only Rayway's operator sets that, and it keeps the log.
    fix = std::format("See the end of its log:\n  rayway status -n {} {}", snapshot.ns,
                      kubectl_name(subject_of(job)));
  } else if (reason.contains("GracePeriod")) {
    fix =
        "The submitter and the job did not end together; the job itself may have been well. "
        "submissionMode: HTTPMode needs no submitter.";
  }
  // The cause is at the end of the log that the message quotes.
  std::string_view message = job["status"]["message"].text();
  if (message.size() > 600) message.remove_prefix(message.size() - 600);
  return {&rule::job_failed,
          std::format("has failed ({}).{}", reason.empty() ? "no reason given" : reason,
                      quote("Operator", message)),
          fix};
}

bool started_after(const Snapshot& snapshot, const PodSet& head, JsonView time) {
  const JsonView status = head.pod()["status"]["containerStatuses"].find(
      "name", StartLine(head.spec()).container()["name"].text());
  const JsonView started = status["state"]["running"]["startedAt"];
  return time.present() && started.present() && snapshot.since(started) + 5s < snapshot.since(time);
}

Diagnosis job_state(const Snapshot& snapshot, JsonView job) {
  const std::string_view state = job["status"]["jobDeploymentStatus"].text();
  const std::string name = cluster_of_job(job);
  const std::string subject = subject_of(ray::clusters.kind, {snapshot.ns, name});
  const JsonView cluster = snapshot.find(subject);
  if (state == "Failed") return job_failure(snapshot, job, cluster.present());
  if (state == "Complete" || snapshot.unread.contains(ray::clusters.plural)) return {};
  if (!cluster.present() && job["spec"]["clusterSelector"].present() && !name.empty()) {
    return Verdict{&rule::job_cluster_missing,
                   std::format("selects RayCluster {}, which does not exist.", name),
                   "Make that cluster, or correct spec.clusterSelector."};
  }
  for (const PodSet& set : snapshot.pods) {
    if (set.owner != subject) continue;
    if (state == "Initializing" && set.role == Role::worker && !set.ready) {
      return Verdict{
          &rule::job_waits_for_cluster,
          std::format("is not submitted until every pod of RayCluster {} is ready.", name),
          "To start with fewer workers, lower replicas and let the autoscaler add more. Under "
          "Rayway's operator, annotate the job with rayway.dev/start-at-min-replicas=true."};
    }
    if (state == "Running" && set.role == Role::head &&
        !cluster["spec"]["gcsFaultToleranceOptions"].present() &&
        started_after(snapshot, set, job["status"]["rayJobInfo"]["startTime"])) {
      return Verdict{
          &rule::job_lost_head,
          std::format("counts as running, but head pod {} started after the job did.", set.name()),
          "Delete the RayJob and apply it again. activeDeadlineSeconds bounds such a wait."};
    }
  }
  return {};
}

Diagnosis diagnose(const Snapshot& snapshot, JsonView object) {
  if (object["metadata"]["deletionTimestamp"].present()) return deletion(snapshot, object);
  for (const auto step : {refusal, suspension, neglect}) {
    if (auto found = step(snapshot, object)) return found;
  }
  return object["kind"].text() == ray::jobs.kind ? job_state(snapshot, object) : std::nullopt;
}

}  // namespace

void check_ray_objects(const Snapshot& snapshot, Verdicts& verdicts) {
  for (const kube::Resource& resource :
       {ray::cron_jobs, ray::jobs, ray::serve_services, ray::clusters}) {
    for (const JsonView object : snapshot.related_of(resource.kind)) {
      const std::string name = kubectl_name(subject_of(object));
      const JsonView state = object["status"]["jobDeploymentStatus"];
      if (auto verdict = diagnose(snapshot, object)) {
        verdicts.add(object, std::move(*verdict));
        continue;
      }
      const bool serves =
          resource == ray::serve_services && !object["metadata"]["deletionTimestamp"].present();
      if (serves && check_serve(snapshot, object, verdicts)) continue;
      if (state.present()) {
        verdicts.pass("Operator", std::format("{} is {}", name, state.text()));
      } else if (!object["status"].members().empty()) {
        verdicts.pass("Operator", "has acted on " + name);
      }
    }
  }
}

}  // namespace rayway::checks::live
