#include "ray/obstacle.hpp"

#include <format>
#include <optional>

#include "base/text.hpp"
#include "ray/certificates.hpp"
#include "ray/names.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::size_t max_detail_size = 600;

std::string detail(JsonView message) {
  return message.text().empty() ? "" : ": " + base::abbreviate(message.text(), max_detail_size);
}

// A termination message can be the container's own output, which may hold secrets.
std::string describe_exit(JsonView terminated) {
  const std::string_view reason = terminated["reason"].text();
  return std::format("exit code {}{}{}{}", terminated["exitCode"].integer().value_or(0),
                     reason.empty() ? "" : ", ", reason,
                     reason == "StartError" ? detail(terminated["message"]) : "");
}

std::optional<Obstacle> container_fault(JsonView container, bool may_finish) {
  const std::string_view name = container["name"].text();
  const JsonView terminated = container["state"]["terminated"];
  if (terminated.present() && !(may_finish && terminated["exitCode"].integer() == 0)) {
    return Obstacle{terminated["reason"].string(),
                    std::format("lost container {} ({})", name, describe_exit(terminated)), true};
  }
  const JsonView waiting = container["state"]["waiting"];
  const std::string_view reason = waiting["reason"].text();
  if (reason.empty() || reason == "PodInitializing" || reason == "ContainerCreating") return {};
  const JsonView last = container["lastState"]["terminated"];
  return Obstacle{std::string(reason),
                  std::format("cannot start container {} ({}){}", name, reason,
                              reason == "CrashLoopBackOff" && last.present()
                                  ? ": it ended with " + describe_exit(last)
                                  : detail(waiting["message"])),
                  true};
}

std::optional<Obstacle> first_fault(JsonView status) {
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    for (const JsonView container : status[list].items()) {
      if (auto fault = container_fault(container, list == "initContainerStatuses")) return fault;
    }
  }
  return std::nullopt;
}

Obstacle why_ended(JsonView status) {
  if (status["reason"].text().empty()) {
    return first_fault(status).value_or(Obstacle{"PodEnded", "has ended", true});
  }
  return {status["reason"].string(),
          std::format("has ended ({}){}", status["reason"].text(), detail(status["message"])),
          true};
}

std::optional<Obstacle> running_init_container(JsonView status) {
  for (const JsonView container : status["initContainerStatuses"].items()) {
    // A sidecar keeps running, and is ready.
    if (!container["state"]["running"].present() || container["ready"].is_true()) continue;
    if (container["name"].text() == wait_container_name) {
      return Obstacle{std::string(waiting_for_head), "is waiting for the head"};
    }
    if (container["name"].text() == tls_wait_container_name) {
      return Obstacle{std::string(waiting_for_certificate),
                      "is waiting for cert-manager to add its address to its certificate"};
    }
    return Obstacle{"PodInitializing",
                    std::format("is running init container {}", container["name"].text())};
  }
  return std::nullopt;
}

std::optional<Obstacle> unready_container(JsonView status) {
  for (const JsonView container : status["containerStatuses"].items()) {
    if (container["ready"].is_true()) continue;
    const std::string_view name = container["name"].text();
    if (!container["state"]["running"].present()) {
      return Obstacle{
          container["state"]["waiting"]["reason"].string(),
          std::format("is pulling the image or mounting the volumes of container {}", name)};
    }
    const JsonView last = container["lastState"]["terminated"];
    return Obstacle{"ContainersNotReady",
                    std::format("has not passed the probes of container {}{}", name,
                                last.present() ? ", restarted after " + describe_exit(last) : ""),
                    last.present()};
  }
  return std::nullopt;
}

Obstacle why_gated(JsonView gates) {
  std::vector<std::string> names;
  for (const JsonView gate : gates.items()) names.push_back(gate["name"].string());
  const std::string list = base::join(names, ", ");
  return {"SchedulingGated",
          std::format("is not scheduled: it waits at its scheduling gates ({}){}", list,
                      list.contains("kueue.x-k8s.io/")
                          ? " until Kueue admits it; free or raise the queue's quota"
                          : ""),
          true};
}

std::string wait_for_scheduler(std::string_view name) {
  if (name.empty() || name == "default-scheduler") return "is waiting for the scheduler";
  return std::format("is waiting for the scheduler {}", name);
}

}  // namespace

Obstacle find_obstacle(JsonView pod) {
  const JsonView status = pod["status"];
  const std::string_view phase = status["phase"].text();
  if (phase == "Failed" || phase == "Succeeded") return why_ended(status);

  const JsonView scheduled = status["conditions"].find("type", "PodScheduled");
  if (!pod["spec"]["schedulingGates"].items().empty())
    return why_gated(pod["spec"]["schedulingGates"]);
  if (scheduled["status"].text() == "False") {
    return {scheduled["reason"].string(), "is not scheduled" + detail(scheduled["message"]), true};
  }
  if (auto fault = first_fault(status)) return *fault;
  if (auto step = running_init_container(status)) return *step;
  if (auto step = unready_container(status)) return *step;

  const std::string_view node = pod["spec"]["nodeName"].text();
  const JsonView ready = status["conditions"].find("type", "Ready");
  if (!ready["reason"].text().empty()) {
    return {ready["reason"].string(), "is not ready" + detail(ready["message"]), true};
  }
  // Only the node controller marks a pod unready while its containers are ready.
  if (phase == "Running" && !node.empty()) {
    return {"NodeNotReady", std::format("is on node {}, which is unreachable or not ready", node),
            true};
  }
  return {"Unknown", node.empty() ? wait_for_scheduler(pod["spec"]["schedulerName"].text())
                                  : std::format("is waiting for node {} to start it", node)};
}

}  // namespace rayway::ray
