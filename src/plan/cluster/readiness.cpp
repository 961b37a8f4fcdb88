#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/sleep.hpp"

// Says what a cluster waits for. A fault is named even while a normal step is still under way.
namespace rayway::plan::cluster {
namespace {

struct Wait {
  std::string reason;
  std::string message;
  bool fault = false;
};

std::string predecessor(const Pass& pass, std::string_view group) {
  const auto found = pass.plan.memory.crashes.find(group);
  if (found == pass.plan.memory.crashes.end()) return "";
  return std::format(" (an earlier one {})", found->second.cause);
}

bool is_usable(const Pass& pass, const ray::Pod& worker) {
  return worker.ready && !follows_earlier_head(pass, worker);
}

std::string describe(const Pass& pass, const ray::Pod& pod) {
  if (pod.ready)
    return std::format("worker pod {} has yet to notice that the head is new", pod.name());
  const Memory::WaitLog& log = pass.plan.memory.wait_log;
  const bool has_step =
      pod.obstacle.reason == ray::waiting_for_head && log.pod == pod.name() && !log.step.empty();
  return std::format("{} pod {} {}{}{}", ray::to_string(pod.type), pod.name(), pod.obstacle.message,
                     has_step ? " at step " + log.step : "",
                     pod.dead ? "" : predecessor(pass, pod.group));
}

std::string describe_terminating(const ray::Pod& pod, base::Time now) {
  std::string text = std::format("{} pod {} is terminating", ray::to_string(pod.type), pod.name());
  if (pod.node.empty()) return text;
  text += " on node " + pod.node;
  if (pod.obstacle.reason == "NodeNotReady" || pod.deletion_deadline.value_or(now) < now) {
    text +=
        ", which may be unreachable: bring the node back or delete it, or remove the pod's "
        "finalizers";
  }
  return text;
}

Wait wait_for_lingering(const Pass& pass, const ray::Pod& head) {
  if (head.meta.terminating) {
    return {"HeadPodTerminating",
            describe_terminating(head, pass.now) + "; no new head starts while it may be running",
            true};
  }
  return {"ForeignHeadPod",
          std::format("head pod {} has this cluster's labels but another owner; delete it",
                      head.name()),
          true};
}

std::optional<Wait> wait_for_head(const Pass& pass) {
  const Census& census = pass.census;
  if (census.heads.size() > 1) {
    return Wait{"MultipleHeadPods",
                std::format("{} and {} are both labelled as the head; delete one",
                            census.heads[0]->name(), census.heads[1]->name()),
                true};
  }
  if (const ray::Pod* head = census.head()) {
    if (head->ready) return std::nullopt;
    if (const Memory::WaitLog& log = pass.plan.memory.wait_log;
        log.pod == head->name() && !log.step.empty() && !head->dead) {
      return Wait{"WaitingForRedis",
                  std::format("head pod {} is waiting for Redis at step {}", log.pod, log.step),
                  true};
    }
    return Wait{"HeadPodNotReady", describe(pass, *head), head->obstacle.fault};
  }
  if (!census.lingering_heads.empty()) {
    return wait_for_lingering(pass, *census.lingering_heads.front());
  }
  if (keeps_head_down(pass)) {
    return Wait{"HeadPodNotFound",
                std::format("the head pod is gone, and {} forbids a new one",
                            ray::annotation::keep_head_down),
                true};
  }
  return Wait{"HeadPodNotFound",
              "the head pod is not made yet" + predecessor(pass, ray::head_group_name)};
}

std::optional<Wait> wait_for_workers(const Pass& pass) {
  std::int64_t expected = 0;
  std::int64_t ready = 0;
  const ray::Pod* worst = nullptr;
  for (const ray::Group& group : pass.spec.workers()) {
    const Pods& pods = pass.census.group(group.name);
    expected += std::max<std::int64_t>(group.wanted_pods(), std::ssize(pods));
    ready +=
        std::ranges::count_if(pods, [&](const ray::Pod* pod) { return is_usable(pass, *pod); });
  }
  if (ready == expected) return std::nullopt;
  const auto urgency = [&](const ray::Pod& pod) {
    return std::pair(pod.obstacle.fault, pod.name() == pass.plan.memory.wait_log.pod);
  };
  for (const ray::Pod* pod : pass.census.all_workers()) {
    if (!is_usable(pass, *pod) && (worst == nullptr || urgency(*pod) > urgency(*worst)))
      worst = pod;
  }
  return Wait{"WorkersNotReady",
              std::format("{} of {} workers are ready: {}", ready, expected,
                          worst != nullptr ? describe(pass, *worst) : "the rest are not made yet"),
              worst != nullptr && worst->obstacle.fault};
}

std::vector<Wait> find_waits(const Pass& pass) {
  std::vector<Wait> waits;
  if (pass.recreating) waits.push_back({"Recreating", "pods of an earlier spec are being removed"});
  if (auto head = wait_for_head(pass)) waits.push_back(std::move(*head));
  if (auto workers = wait_for_workers(pass)) waits.push_back(std::move(*workers));
  if (pass.head_service == nullptr) {
    waits.push_back({"HeadServiceNotFound", "the head Service is not made yet"});
  }
  if (waits.empty()) return waits;

  std::ranges::stable_partition(waits, &Wait::fault);
  if (pass.hold) waits.insert(waits.begin(), {pass.hold->reason, pass.hold->message});
  for (const auto& [subject, failure] : pass.plan.memory.failures) {
    if (&failure == pass.blocker || concerns_pods(failure)) {
      waits.insert(waits.begin(), {failure.reason(), failure.message});
      break;
    }
  }
  return waits;
}

Readiness assess_suspending(const Pass& pass) {
  std::string message = std::format("{} pods are not gone yet", pass.census.size());
  if (!pass.census.terminating.empty()) {
    message += ": " + describe_terminating(*pass.census.terminating.front(), pass.now);
  }
  return {false, "Suspending", message};
}

}  // namespace

Readiness assess_readiness(const Pass& pass, Suspension suspension) {
  if (suspension == Suspension::under_way) return assess_suspending(pass);
  if (suspension == Suspension::complete && is_asleep(pass)) {
    return {false, std::string(ray::condition::asleep),
            "the cluster has no pods until a connection through the gateway wakes it"};
  }
  if (suspension == Suspension::complete) {
    return {false, "Suspended", "the cluster has no pods until spec.suspend is false"};
  }
  const std::vector<Wait> waits = find_waits(pass);
  if (waits.empty()) return {true, "AllPodsReady", "the head and all workers are ready"};
  std::vector<std::string> messages;
  messages.reserve(waits.size());
  for (const Wait& wait : waits) messages.push_back(wait.message);
  return {false, waits.front().reason, base::join(messages, "; ")};
}

}  // namespace rayway::plan::cluster
