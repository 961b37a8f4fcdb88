#include <algorithm>
#include <array>
#include <format>

#include "base/text.hpp"
#include "plan/cluster/epoch.hpp"
#include "plan/cluster/policies.hpp"
#include "plan/cluster/summary.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;
namespace condition = ray::condition;

// Progress that nobody acts on is written at most this often.
constexpr base::Duration progress_interval = 1s;

// Programs act on these, so a change is written at once.
constexpr std::array milestones{condition::ready,           condition::head_pod_ready,
                                condition::suspending,      condition::suspended,
                                condition::replica_failure, condition::spec_not_applied};

class StatusWriter {
 public:
  explicit StatusWriter(Pass& pass) : pass_(pass), next_(pass.cluster.status) {
    next_.observed_generation = pass.cluster.generation;
    summarise_children(next_, pass);
    set_head_pod_ready();
  }

  void describe(Suspension suspension) {
    const Readiness readiness = assess_readiness(pass_, suspension);
    summarise_spec(next_, pass_.spec);
    set(condition::ready, readiness.ready, readiness.reason, readiness.message);
    set_provisioned(readiness.ready, suspension);
    set(condition::suspending, suspension == Suspension::under_way, condition::suspending, "");
    // If it were handed a sleeping cluster with this, KubeRay would wait for `suspend: false`.
    set(condition::suspended, suspension == Suspension::complete && !is_asleep(pass_),
        condition::suspended, "");
    set_failures(suspension);
    for (const auto& [type, found] : pass_.conditions) {
      if (found) set(type, found->status == "True", found->reason, found->message);
      if (!found) next_.conditions.remove(type);
    }
    set_state(readiness.ready, suspension);
    if (readiness.ready) pass_.plan.memory.crashes.clear();
    wake_at_deletion_deadlines();
  }

  void refuse(std::string_view reason, const std::string& message, std::string_view event) {
    const kube::Condition* before = next_.conditions.find(condition::spec_not_applied);
    if (before == nullptr || before->message != message) {
      pass_.plan.events.push_back({true, std::string(event), message});
    }
    set(condition::ready, false, reason, message);
    set(condition::spec_not_applied, true, reason, message);
    pass_.holds_epoch = true;
  }

  void publish() {
    const ray::ClusterStatus& old = pass_.cluster.status;
    const bool renew = pass_.wants_new_epoch && !pass_.holds_epoch;
    const bool forced = renew || must_confirm_epoch();
    if (next_ == old && !forced) return;
    const base::Time due = pass_.plan.memory.status_written_at + progress_interval;
    if (!forced && !is_urgent() && pass_.now < due) {
      pass_.wake_at(due);
      return;
    }
    if (!pass_.holds_epoch) {
      next_.last_update_time = next_epoch(old.last_update_time, pass_.now);
      pass_.plan.memory.epoch_sent_at_version = pass_.cluster.meta.version;
    }
    pass_.plan.memory.status_written_at = pass_.now;
    pass_.plan.status = std::move(next_);
  }

 private:
  void set(std::string_view type, bool holds, std::string_view reason, std::string message) {
    next_.conditions.set({.type = std::string(type),
                          .status = kube::condition_status(holds),
                          .reason = std::string(reason),
                          .message = std::move(message),
                          .observed_generation = pass_.cluster.generation},
                         pass_.now);
  }

  void set_head_pod_ready() {
    const ray::Pod* head = pass_.census.head();
    if (head == nullptr) {
      const bool none = pass_.census.heads.empty();
      set(condition::head_pod_ready, false, none ? "HeadPodNotFound" : "Unknown",
          none ? "there is no head pod" : "there are several head pods");
    } else if (head->ready) {
      set(condition::head_pod_ready, true, "HeadPodRunningAndReady", "");
    } else {
      set(condition::head_pod_ready, false, head->obstacle.reason,
          std::format("head pod {} {}", head->name(), head->obstacle.message));
    }
  }

  void set_provisioned(bool ready, Suspension suspension) {
    if (ready ||
        (next_.conditions.is_true(condition::provisioned) && suspension != Suspension::complete)) {
      set(condition::provisioned, true, "AllPodRunningAndReadyFirstTime",
          "all pods have been ready");
    } else {
      set(condition::provisioned, false, "RayClusterPodsProvisioning",
          "not all pods have been ready since the cluster was created or suspended");
    }
  }

  void set_failures(Suspension suspension) {
    std::vector<std::string> unapplied = pass_.unapplied;
    const Failure* of_pods = nullptr;
    for (const auto& [subject, failure] : pass_.plan.memory.failures) {
      const bool of_pod = concerns_pods(failure);
      if (!of_pod) unapplied.push_back(failure.message);
      if (of_pod && failure.verb != Action::Verb::patch &&
          (of_pods == nullptr || failure.noun == head_noun)) {
        of_pods = &failure;
      }
    }
    if (unapplied.empty()) {
      next_.conditions.remove(condition::spec_not_applied);
    } else {
      set(condition::spec_not_applied, true, "PartlyApplied", base::join(unapplied, "; "));
    }
    if (of_pods == nullptr) {
      next_.conditions.remove(condition::replica_failure);
      return;
    }
    const bool all = suspension == Suspension::under_way || pass_.recreating;
    const bool creating = of_pods->verb == Action::Verb::create;
    set(condition::replica_failure, true,
        std::format("Failed{}{}", creating ? "Create" : "Delete", all ? "AllPods" : of_pods->noun),
        of_pods->message);
  }

  // Kueue frees a cluster's quota when it stops being "ready", so only a finished suspension
  // ends that state.
  void set_state(bool ready, Suspension suspension) {
    std::string state = next_.state == "suspended" ? "" : next_.state;
    if (ready) state = "ready";
    if (suspension == Suspension::complete) state = "suspended";
    if (ready) next_.reason.clear();
    if (std::exchange(next_.state, state) != state && !state.empty()) {
      next_.state_transition_times[state] = base::format_time(pass_.now);
    }
  }

  // The message changes when a pod outstays its grace period.
  void wake_at_deletion_deadlines() {
    for (const ray::Pod* pod : pass_.census.terminating) {
      if (pod->deletion_deadline && *pod->deletion_deadline >= pass_.now) {
        pass_.wake_at(*pod->deletion_deadline + 1s);
      }
    }
  }

  // The write checks the cluster's version, so no pod is named under an epoch that has passed.
  [[nodiscard]] bool must_confirm_epoch() const {
    return pass_.plan.memory.epoch_sent_at_version == pass_.cluster.meta.version &&
           std::ranges::any_of(pass_.plan.actions, [](const Action& action) {
             return action.verb == Action::Verb::create && action.resource == kube::pods;
           });
  }

  [[nodiscard]] bool is_urgent() const {
    const ray::ClusterStatus& old = pass_.cluster.status;
    const bool idle = pass_.plan.actions.empty() && pass_.plan.prerequisites.empty();
    // After a restart, what was failing is not known until it has been tried again.
    if (!idle && pass_.observed.memory.uid != pass_.cluster.meta.uid) return false;
    return next_.state != old.state ||
           (idle && next_.observed_generation != old.observed_generation) ||
           std::ranges::any_of(milestones, [&](std::string_view type) {
             return next_.conditions.is_true(type) != old.conditions.is_true(type);
           });
  }

  Pass& pass_;
  ray::ClusterStatus next_;
};

}  // namespace

void plan_status(Pass& pass, Suspension suspension) {
  StatusWriter writer(pass);
  writer.describe(suspension);
  writer.publish();
}

void plan_refusal(Pass& pass, std::span<const ray::Problem> problems) {
  using Kind = ray::Problem::Kind;
  const Kind kind = problems.front().kind;
  StatusWriter writer(pass);
  writer.refuse("InvalidSpec", ray::describe(problems),
                kind == Kind::metadata ? "InvalidRayClusterMetadata" : "InvalidRayClusterSpec");
  writer.publish();
}

}  // namespace rayway::plan::cluster
