#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "checks/live/logs.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/start_line.hpp"
#include "checks/live/verdicts.hpp"

// Why each pod is not ready.
namespace rayway::checks::live {
namespace {

using base::JsonView;
using namespace std::chrono_literals;

constexpr auto usual_start = 5min;

class PodDoctor {
 public:
  PodDoctor(const Snapshot& snapshot, const PodSet& set) : snapshot_(snapshot), set_(set) {}

  [[nodiscard]] Diagnosis diagnose() const {
    if (set_.is_terminating()) return stuck_terminating();
    if (set_.ready) return diagnose_exits(snapshot_, set_);
    for (const auto step : {&PodDoctor::eviction, &PodDoctor::scheduling, &PodDoctor::waiting,
                            &PodDoctor::mounting}) {
      if (auto found = (this->*step)()) return found;
    }
    if (auto found = diagnose_exits(snapshot_, set_)) return found;
    return diagnose_probes(snapshot_, set_).value_or(other());
  }

 private:
  [[nodiscard]] std::string describe() const {
    return kubectl(snapshot_, "describe pod " + set_.name());
  }

  [[nodiscard]] std::string event(std::string_view reason) const {
    const Event* found = snapshot_.warning(set_, reason);
    return found != nullptr ? found->message : "";
  }

  [[nodiscard]] Diagnosis stuck_terminating() const {
    const JsonView metadata = set_.pod()["metadata"];
    const auto overdue = snapshot_.since(metadata["deletionTimestamp"]);
    if (overdue < 1min) return {};
    const JsonView finalizer = metadata["finalizers"].at(0);
    return Verdict{
        &rule::pod_stuck_terminating,
        std::format("is still terminating, {} after its grace period.", span_text(overdue)),
        finalizer.present()
            ? std::format("See why the owner of finalizer {} does not remove it.", finalizer.text())
            : std::format("Bring node {} back, or delete the node if it is gone for good.",
                          set_.spec()["nodeName"].text()),
        {},
        "overdue"};
  }

  [[nodiscard]] Diagnosis eviction() const {
    const std::string_view reason = set_.pod()["status"]["reason"].text();
    if (set_.obstacle.reason == "NodeNotReady") {
      return Verdict{&rule::node_unreachable,
                     set_.obstacle.message + ".",
                     "Bring the node back, or delete it so that its pods are replaced.",
                     {},
                     "node"};
    }
    if (!set_.has_ended() || reason.empty()) return {};
    // A ReplicaSet keeps the pods that it has replaced.
    const bool replaced = set_.owner.starts_with("Deployment ");
    return Verdict{&rule::pod_evicted, set_.obstacle.message,
                   "Request what the pod really uses, ephemeral-storage included, or keep it off "
                   "nodes that are drained or reclaimed.",
                   replaced ? Severity::warning : Severity::error, std::string(reason)};
  }

  [[nodiscard]] Diagnosis scheduling() const {
    if (const JsonView gate = set_.spec()["schedulingGates"].at(0)["name"]; gate.present()) {
      return Verdict{&rule::pod_gated, std::format("is held by scheduling gate {}.", gate.text()),
                     gate.text().starts_with("kueue.")
                         ? "Kueue has not admitted it. Free or raise the queue's quota; see:\n  " +
                               kubectl(snapshot_, "describe workloads")
                         : "See why the controller that set the gate does not remove it."};
    }
    const JsonView scheduled = set_.pod()["status"]["conditions"].find("type", "PodScheduled");
    if (scheduled["status"].text() != "False") return {};
    const std::string_view why = scheduled["message"].text();
    if (has_any(why, {"PersistentVolumeClaim", "persistentvolumeclaim", "volume node affinity"})) {
      return volume(why);
    }
    if (const std::string_view name = set_.spec()["schedulerName"].text();
        (!name.empty() && name != "default-scheduler") ||
        set_.spec()["schedulingGroup"].present()) {
      return Verdict{&rule::pod_unschedulable,
                     std::format("is held by scheduler {}.", name) + quote("Scheduler", why),
                     "A batch scheduler places no pod until the whole gang fits its queue and "
                     "the nodes. Lower the requests or the replicas, or make room."};
    }
    std::vector<std::string> requests;
    const JsonView wanted = StartLine(set_.spec()).container()["resources"]["requests"];
    for (const auto& [name, amount] : wanted.string_map()) requests.push_back(name + " " + amount);
    return Verdict{&rule::pod_unschedulable,
                   "fits on no node." + quote("Requests", base::join(requests, ", ")) +
                       quote("Scheduler", why),
                   why.contains("Insufficient")
                       ? "Lower the requests or the replicas, or add nodes that have the room."
                       : "Correct the template's nodeSelector, affinity or tolerations, or add "
                         "nodes that match them."};
  }

  [[nodiscard]] Verdict volume(std::string_view why) const {
    return {&rule::volume_unavailable, "cannot get a volume." + quote("Kubernetes", why),
            "Make the claim, or see why it is not bound or attached:\n  " +
                kubectl(snapshot_, "describe pvc")};
  }

  [[nodiscard]] Verdict missing_config(std::string_view why) const {
    return {&rule::pod_config_missing,
            "needs a Secret or a ConfigMap that is missing or incomplete." + quote("kubelet", why),
            std::format("Make it in namespace {}, or correct the name or key in the template.",
                        snapshot_.ns)};
  }

  [[nodiscard]] Verdict image_pull(JsonView status) const {
    const std::string image = set_.container(status["name"].text())["image"].string();
    const JsonView state = status["state"]["waiting"];
    std::string why = state["message"].string();
    for (const Event& each : snapshot_.events) {
      if (each.subject == subject_of(set_.pod()) && each.message.starts_with("Failed to pull")) {
        why = each.message;
      }
    }
    std::string fix =
        "Correct the image's name and tag. If they are right, check that the node reaches the "
        "registry, and give a private one's credentials in imagePullSecrets.";
    if (state["reason"].text() == "ErrImageNeverPull") {
      fix = "Correct the image's name, load it onto the node, or drop imagePullPolicy: Never.";
    }
    if (set_.owner.starts_with("RayCluster ")) fix += " After an edit, delete these pods.";
    return {&rule::image_pull_failed,
            std::format("cannot pull image {} ({}).{}", image, state["reason"].text(),
                        quote("kubelet", why)),
            fix,
            {},
            image};
  }

  [[nodiscard]] Diagnosis waiting() const {
    for (const JsonView status : set_.container_statuses()) {
      const JsonView state = status["state"]["waiting"];
      const std::string_view why = state["message"].text();
      if (state["reason"].text().contains("Image")) return image_pull(status);
      if (!state["reason"].text().starts_with("CreateContainer")) continue;
      if (has_any(why, {"secret \"", "configmap \"", "couldn't find key"})) {
        return missing_config(why);
      }
      return Verdict{&rule::container_crashed, set_.obstacle.message,
                     "Correct the container's command or securityContext in the template."};
    }
    return {};
  }

  [[nodiscard]] Diagnosis mounting() const {
    // Once a container has run, the events are of the past.
    const bool ran = std::ranges::any_of(set_.container_statuses(), [](JsonView status) {
      return !status["state"]["waiting"].present() || status["lastState"]["terminated"].present();
    });
    std::string why = event("FailedAttachVolume");
    if (why.empty()) why = event("FailedMount");
    // kubelet gets over a cache that is slow to fill.
    if (ran || why.empty() || why.contains("failed to sync")) return {};
    const bool config = has_any(why, {"secret \"", "configmap \"", "non-existent"});
    return config ? missing_config(why) : volume(why);
  }

  [[nodiscard]] Verdict other() const {
    const auto age = snapshot_.age(set_.pod());
    const std::string sandbox = event("FailedCreatePodSandBox");
    const bool early = age < usual_start && sandbox.empty();
    return {&rule::pod_not_ready,
            std::format("{}; it is {} old.{}", set_.obstacle.message, span_text(age),
                        quote("kubelet", sandbox)),
            (early ? "Wait, or follow its events:\n  " : "Read its events:\n  ") + describe(),
            early ? Severity::info : Severity::warning,
            set_.obstacle.reason + (sandbox.empty() ? "" : " sandbox")};
  }

  const Snapshot& snapshot_;
  const PodSet& set_;
};

// It has done its work, or a later pod has.
bool is_history(const Snapshot& snapshot, const PodSet& set) {
  if (set.is_ray() || !set.has_ended()) return false;
  return set.pod()["status"]["phase"].text() == "Succeeded" ||
         snapshot.find(set.owner)["status"]["jobStatus"].text() == "SUCCEEDED";
}

void check_autoscaler_patience(const Snapshot& snapshot, const PodSet& set, Verdicts& verdicts) {
  const JsonView spec = snapshot.find(set.owner)["spec"];
  if (set.role != Role::worker || set.pod()["status"]["phase"].text() != "Pending" ||
      !spec["enableInTreeAutoscaling"].is_true() || snapshot.age(set.pod()) < 3min) {
    return;
  }
  constexpr std::string_view setting = "RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S";
  const auto seconds = base::parse_number<int>(
      spec["autoscalerOptions"]["env"].find("name", setting)["value"].text());
  verdicts.add(set, {&rule::autoscaler_may_give_up,
                     "is slow to start. Ray's autoscaler removes a worker that is not up within " +
                         (seconds ? std::format("{} s.", *seconds)
                                  : "its limit: 300 s in older releases, an hour in Ray 2.61."),
                     std::format("If nodes and images take longer, raise {} in "
                                 "spec.autoscalerOptions.env.",
                                 setting)});
}

}  // namespace

void check_pods(const Snapshot& snapshot, Verdicts& verdicts) {
  for (const PodSet& set : snapshot.pods) {
    if (is_history(snapshot, set)) continue;
    auto verdict = PodDoctor(snapshot, set).diagnose();
    const bool is_symptom =
        verdict && (verdict->rule == &rule::container_crashed ||
                    verdict->rule == &rule::probe_failing || verdict->rule == &rule::pod_not_ready);
    if (verdict && !(is_symptom && verdicts.explains(set))) verdicts.add(set, std::move(*verdict));
    check_autoscaler_patience(snapshot, set, verdicts);
  }
}

}  // namespace rayway::checks::live
