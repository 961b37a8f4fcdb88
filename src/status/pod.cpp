#include "status/pod.hpp"

#include <algorithm>

#include "kube/injection.hpp"
#include "ray/pod.hpp"
#include "status/words.hpp"

namespace rayway::status {
namespace {

using base::JsonView;

std::optional<base::Time> true_since(JsonView status, std::string_view type) {
  const JsonView condition = status["conditions"].find("type", type);
  if (condition["status"].text() != "True") return std::nullopt;
  return read_time(condition["lastTransitionTime"]);
}

std::optional<base::Time> start_of(JsonView container) {
  const JsonView state = container["state"];
  return read_time(state[state["running"].present() ? "running" : "terminated"]["startedAt"]);
}

std::optional<base::Time> end_of(JsonView state) {
  return read_time(state["terminated"]["finishedAt"]);
}

base::Duration seconds_of(JsonView count, std::int64_t fallback) {
  return std::chrono::seconds(
      std::clamp<std::int64_t>(count.integer().value_or(fallback), 0, INT32_MAX));
}

}  // namespace

Pod Pod::read(JsonView object) {
  const ray::Pod known = ray::Pod::read(object);
  const JsonView status = object["status"];
  const JsonView container = kube::first_container(object["spec"]);
  const JsonView ray = status["containerStatuses"].find("name", container["name"].text());
  const JsonView wait = status["initContainerStatuses"].find("name", ray::wait_container_name);
  Pod pod{
      .meta = known.meta,
      .cluster = known.owner.name,
      .group = one_line(known.group),
      .type = known.type,
      .ready = known.ready && !known.meta.terminating,
      .dead = known.dead,
      .obstacle = {one_line(known.obstacle.reason), one_line(known.obstacle.message),
                   known.obstacle.fault},
      .created = known.created,
      .scheduled = true_since(status, "PodScheduled"),
      .wait_started = start_of(wait),
      .wait_ended = end_of(wait["state"]),
      .ray_started = start_of(ray),
      .ray_ended = end_of(ray["state"]),
      .earlier_run_ended = end_of(ray["lastState"]),
      .restarts = ray["restartCount"].integer().value_or(0),
      .containers_ready = true_since(status, "ContainersReady"),
      .readiness_changed =
          read_time(status["conditions"].find("type", "Ready")["lastTransitionTime"]),
      .has_startup_probe = container["startupProbe"].present(),
  };
  pod.meta.key.name = one_line(pod.meta.key.name);
  if (const JsonView probe = container["readinessProbe"]; probe.present()) {
    pod.readiness_probe = {.delay = seconds_of(probe["initialDelaySeconds"], 0),
                           .period = seconds_of(probe["periodSeconds"], 10)};
  }
  if (pod.meta.terminating) pod.obstacle = {"Terminating", "is terminating"};
  pod.awaits_replica =
      pod.type == ray::NodeType::worker && !pod.obstacle.fault &&
      pod.obstacle.reason == "ContainersNotReady" && ray["started"].is_true() &&
      !ray["ready"].is_true() &&
      base::to_text(container["readinessProbe"].value()).contains(ray::serve_health_path);
  return pod;
}

Event Event::read(JsonView object) {
  // Writers of events.k8s.io fill other fields than those of the core API.
  const base::Time first =
      read_time(object["firstTimestamp"])
          .or_else([&] { return read_time(object["eventTime"]); })
          .or_else([&] { return read_time(object["metadata"]["creationTimestamp"]); })
          .value_or(base::Time());
  const bool warning = object["type"].text() == "Warning";
  return {.meta = kube::read_meta(object),
          .subject = object["involvedObject"]["uid"].string(),
          .field_path = object["involvedObject"]["fieldPath"].string(),
          .reason = one_line(object["reason"]),
          .message = warning ? one_line(object["message"]) : "",
          .warning = warning,
          .first = first,
          .last = read_time(object["lastTimestamp"])
                      .or_else([&] { return read_time(object["series"]["lastObservedTime"]); })
                      .value_or(first)};
}

}  // namespace rayway::status
