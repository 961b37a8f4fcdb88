#include "route/kubernetes_objects.hpp"

#include <format>

#include "base/text.hpp"
#include "kube/injection.hpp"
#include "ray/pod.hpp"
#include "ray/sleep.hpp"
#include "ray/validation.hpp"

namespace rayway::route {
namespace {

using base::JsonView;

constexpr std::size_t max_detail_size = 400;
constexpr int serve_grpc_port = 9000;
// kubelet may report that a restart cost a pod its readiness after the new container has started.
constexpr base::Duration report_lag = std::chrono::seconds(5);

// `port_of` gives the number of one of the ports that `ray start` takes.
Ports make_ports(JsonView container, auto port_of) {
  const auto named = [&](std::string_view name, int fallback) {
    return static_cast<std::uint16_t>(
        container["ports"].find("name", name)["containerPort"].integer().value_or(fallback));
  };
  return {port_of(ray::client_port), port_of(ray::dashboard_port), port_of(ray::gcs_port),
          named("serve", ray::serve_port), named("serve-grpc", serve_grpc_port)};
}

// The `ray start` that an operator wrote, with the start parameters as they were then. Both
// operators always give the agent's port.
std::string_view generated_command(JsonView container) {
  const std::string_view script = container["args"].at(0).text();
  const std::string_view command =
      script.substr(std::min(script.rfind("ray start "), script.size()));
  return command.contains(std::format(" --{}=", ray::agent_port.param)) ? command : "";
}

std::uint16_t port_in_command(std::string_view command, const ray::RayPort& port) {
  if (command.empty()) return 0;
  const auto fallback = static_cast<std::uint16_t>(port.fallback);
  const std::string flag = std::format("--{}=", port.param);
  for (const std::string_view word : base::split(command, ' ')) {
    if (!word.starts_with(flag)) continue;
    return base::parse_number<std::uint16_t>(word.substr(flag.size())).value_or(fallback);
  }
  return fallback;
}

std::string find_fault(const ray::Cluster& cluster, const ray::ClusterSpec& spec) {
  if (spec.is_managed_elsewhere()) {
    return "spec.managedBy hands it to another controller; use the gateway where its pods run";
  }
  if (const auto problems = ray::validate(cluster, spec, {}); !problems.empty()) {
    return problems.front().text();
  }
  const kube::Conditions& conditions = cluster.status.conditions;
  const kube::Condition* refusal = conditions.find(ray::condition::ready);
  if (refusal != nullptr && refusal->observed_generation == cluster.generation &&
      refusal->reason == "InvalidSpec") {
    return refusal->message;
  }
  if (cluster.is_annotated_true(ray::annotation::keep_head_down) &&
      conditions.is_true(ray::condition::provisioned)) {
    return std::format("the head pod is gone, and the annotation {} forbids a new one; remove it",
                       ray::annotation::keep_head_down);
  }
  return "";
}

std::string find_progress(const kube::Conditions& conditions) {
  if (!conditions.is_true(ray::condition::replica_failure)) return "the head pod is not made yet";
  return conditions.find(ray::condition::replica_failure)->message;
}

// A busy head fails its probes, and its sessions must outlast that. Only a pod that was ready can
// turn unready, so a turn well after Ray's container started shows that this Ray has served.
bool has_been_ready(JsonView status, JsonView ray) {
  const auto started = base::parse_time(ray["state"]["running"]["startedAt"].text());
  const auto turned =
      base::parse_time(status["conditions"].find("type", "Ready")["lastTransitionTime"].text());
  return started && turned && *turned > *started + report_lag && ray["started"].boolean() != false;
}

}  // namespace

ClusterFacts ClusterFacts::read(JsonView object) {
  const ray::Cluster cluster = ray::Cluster::read(object);
  const ray::ClusterSpec spec(cluster);
  const auto port_of = [&](const ray::RayPort& port) {
    return static_cast<std::uint16_t>(port.of(spec.head()));
  };
  return {.meta = cluster.meta,
          .owner = cluster.owner_kind == ray::serve_services.kind ? cluster.owner : kube::Key(),
          .suspended = spec["suspend"].is_true(),
          .may_sleep = ray::is_marked_for_sleep(cluster),
          .asleep_since = ray::asleep_since(cluster),
          .exposes_gcs = cluster.is_annotated_true(ray::annotation::gateway_gcs),
          .public_serve = cluster.is_annotated_true(ray::annotation::public_serve),
          .tls_secret = ray::gateway_tls_secret(cluster),
          .access = ray::HeadAccess::expect(cluster, spec),
          .ports = make_ports(spec.head().ray_container(), port_of),
          .fault = base::abbreviate(find_fault(cluster, spec), max_detail_size),
          .progress = base::abbreviate(find_progress(cluster.status.conditions), max_detail_size)};
}

HeadFacts HeadFacts::read(JsonView object) {
  const ray::Pod pod = ray::Pod::read(object);
  const JsonView container = kube::first_container(object["spec"]);
  const JsonView state =
      object["status"]["containerStatuses"].find("name", container["name"].text());
  const std::string_view command = generated_command(container);
  HeadFacts head{
      .meta = pod.meta,
      .owner = {pod.meta.key.ns, kube::controller_of(object)["name"].string()},
      .created = pod.created,
      .incarnation =
          std::format("{}/{}", pod.meta.uid, state["restartCount"].integer().value_or(0)),
      .access = ray::HeadAccess::of_pod(object),
      .ports = make_ports(container,
                          [&](const ray::RayPort& port) { return port_in_command(command, port); }),
  };
  if (pod.meta.terminating) {
    head.progress = "the last head pod is terminating";
  } else if (pod.dead || !(pod.ready || has_been_ready(object["status"], state))) {
    head.progress = base::abbreviate("the head pod " + pod.obstacle.message, max_detail_size);
  } else if (pod.ip.empty()) {
    head.progress = "the head pod has no address yet";
  } else {
    head.ip = pod.ip;
  }
  return head;
}

}  // namespace rayway::route
