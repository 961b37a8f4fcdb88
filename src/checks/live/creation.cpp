#include <algorithm>
#include <format>

#include "checks/live/logs.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/verdicts.hpp"
#include "checks/selector.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/sleep.hpp"

// Pods that should exist and do not.
namespace rayway::checks::live {
namespace {

using base::JsonView;
using namespace std::chrono_literals;

// Controllers try again at least this often.
constexpr auto longest_backoff = 20min;

struct Tally {
  std::int64_t wanted = 0;
  std::int64_t present = 0;
  std::int64_t ready = 0;
};

std::int64_t wanted_pods(JsonView owner) {
  if (owner["spec"]["suspend"].is_true() || ray::shows_sleep(owner) ||
      owner["metadata"]["deletionTimestamp"].present()) {
    return 0;
  }
  if (owner["kind"].text() != ray::clusters.kind)
    return owner["spec"]["replicas"].integer().value_or(1);
  return 1 + ray::ClusterSpec(ray::Cluster::read(owner)).wanted_workers();
}

Tally tally_of(const Snapshot& snapshot, JsonView owner) {
  Tally tally{.wanted = wanted_pods(owner)};
  const std::string subject = subject_of(owner);
  for (const PodSet& set : snapshot.pods) {
    if (set.owner != subject || set.role == Role::cleanup) continue;
    tally.present += set.count;
    if (set.ready && !set.is_terminating()) tally.ready += set.count;
  }
  return tally;
}

std::string refusal_in_events(const Snapshot& snapshot, JsonView owner) {
  for (const std::string_view reason : {"FailedToCreate", "FailedCreate"}) {
    const Event* event =
        snapshot.warning(subject_of(owner), reason, owner["metadata"]["uid"].text());
    if (event != nullptr && snapshot.now - event->last < longest_backoff) return event->message;
  }
  return {};
}

Verdict classify(const Snapshot& snapshot, std::string_view refusal) {
  const std::string said = quote("API server", refusal);
  if (has_any(refusal, {"exceeded quota", "failed quota"})) {
    return {&rule::quota_exceeded, "is held back by a ResourceQuota." + said,
            refusal.contains("must specify") ? "Give each container the requests and limits named."
                                             : "Ask for less, or free or raise the quota:\n  " +
                                                   kubectl(snapshot, "describe resourcequota")};
  }
  if (has_any(refusal, {"usage per Container", "usage per Pod", "limit to request ratio"})) {
    return {&rule::limit_range_refused, "has pods that a LimitRange refuses." + said,
            "Bring the requests and limits within:\n  " + kubectl(snapshot, "describe limitrange")};
  }
  std::string fix = "Change the template, or the policy that the message names.";
  if (refusal.contains("violates PodSecurity")) {
    fix = "Give the pod and each container the securityContext that the message lists.";
  } else if (refusal.contains("error looking up service account")) {
    fix = "Make the ServiceAccount, or correct serviceAccountName.";
  } else if (refusal.contains("failed calling webhook")) {
    fix = "Repair the webhook that the message names.";
  }
  return {&rule::creation_refused, "cannot have a pod or another child made." + said, fix};
}

void check_owner(const Snapshot& snapshot, JsonView owner, Verdicts& verdicts) {
  const JsonView conditions = owner["status"]["conditions"];
  const JsonView failure = conditions.find("type", "ReplicaFailure");
  const Tally tally = tally_of(snapshot, owner);
  const bool counted = !snapshot.unread.contains("pods");
  const bool short_of_pods = counted && tally.present < tally.wanted;
  std::string refusal = failure["status"].text() == "True" ? failure["message"].string() : "";
  if (refusal.empty() && short_of_pods) refusal = refusal_in_events(snapshot, owner);

  const bool is_cluster = owner["kind"].text() == ray::clusters.kind;
  const bool untended = is_cluster && (owner["status"].members().empty() ||
                                       conditions.find("type", "SpecNotApplied").present());
  const std::string name = kubectl_name(subject_of(owner));
  if (!refusal.empty()) {
    verdicts.add(owner, classify(snapshot, refusal));
  } else if (const JsonView held = conditions.find("reason", "WaitingForCertificates");
             short_of_pods && held.present()) {
    verdicts.add(owner, {&rule::pods_missing,
                         "waits for its certificates." + quote("Operator", held["message"].text()),
                         "If that lasts, see what cert-manager says:\n  " +
                             kubectl(snapshot, "describe certificates"),
                         snapshot.age(owner) < 1min ? Severity::info : Severity::warning});
  } else if (short_of_pods && !untended) {
    verdicts.add(owner, {&rule::pods_missing,
                         std::format("has {} of its {} pods.", tally.present, tally.wanted),
                         "If that lasts, check that its controller runs, and read its events:\n  " +
                             kubectl(snapshot, "describe " + name),
                         snapshot.age(owner) < 1min ? Severity::info : Severity::warning});
  } else if (counted && tally.wanted > 0 && tally.ready >= tally.wanted) {
    verdicts.pass("Pods", std::format("{} of {} ready in {}", tally.ready, tally.wanted, name));
  }
}

bool lacks_children(const Snapshot& snapshot, JsonView object) {
  const JsonView status = object["status"];
  const std::string_view kind = object["kind"].text();
  if (kind == "Job") return status["active"].integer() < 1 && status["conditions"].items().empty();
  if (kind == ray::jobs.kind) {
    return status["jobDeploymentStatus"].text() == "Initializing" &&
           !snapshot.find(subject_of("Job", kube::read_meta(object).key)).present();
  }
  return status["conditions"].find("type", "Ready")["status"].text() != "True";
}

}  // namespace

void check_creation(const Snapshot& snapshot, Verdicts& verdicts) {
  for (const std::string_view kind : {"RayCluster", "Deployment", "StatefulSet"}) {
    for (const JsonView owner : snapshot.related_of(kind)) check_owner(snapshot, owner, verdicts);
  }
  for (const std::string_view kind : {"RayJob", "RayService", "Job"}) {
    for (const JsonView owner : snapshot.related_of(kind)) {
      const std::string refusal = refusal_in_events(snapshot, owner);
      if (!refusal.empty() && lacks_children(snapshot, owner)) {
        verdicts.add(owner, classify(snapshot, refusal));
      }
    }
  }
}

void check_services(const Snapshot& snapshot, Verdicts& verdicts) {
  if (!snapshot.subject.starts_with("Service ") && !snapshot.subject.starts_with("Ingress "))
    return;
  for (const auto& [subject, endpoints] : snapshot.endpoints) {
    const JsonView service = snapshot.find(subject);
    const JsonView selector = service["spec"]["selector"];
    const bool has_pod = std::ranges::any_of(
        snapshot.pods, [&](const PodSet& set) { return has_labels(set.labels(), selector); });
    if (endpoints.ready > 0) {
      verdicts.pass("Endpoints",
                    std::format("{} ready behind {}", endpoints.ready, kubectl_name(subject)));
    } else if (!selector.members().empty() && !has_pod && endpoints.unready == 0) {
      verdicts.add(service, {&rule::service_without_pods,
                             std::format("selects {}, which no pod matches.",
                                         base::to_text(selector.value())),
                             "Compare the selector with the pods' labels:\n  " +
                                 kubectl(snapshot, "get pods --show-labels")});
    }
  }
}

}  // namespace rayway::checks::live
