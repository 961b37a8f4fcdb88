#include "ray/probes.hpp"

#include "base/text.hpp"
#include "ray/scripts.hpp"

namespace rayway::ray {
namespace {

// Together as long as KubeRay's liveness probe allows, for commands that install things first.
constexpr int startup_poll_seconds = 30;
constexpr int startup_polls = 21;

struct Endpoint {
  int port = 0;
  std::string_view path;
};

struct Timing {
  int delay = 0;
  int period = 0;
  int failures = 0;
};

json::object polling_action(Endpoint endpoint, int seconds) {
  return {{"command",
           json::array{"bash", "-c", poll_health_script(endpoint.port, endpoint.path, seconds)}}};
}

json::object probe(const Group& group, Endpoint endpoint, Timing timing) {
  json::object result{{"initialDelaySeconds", timing.delay},
                      {"periodSeconds", timing.period},
                      {"timeoutSeconds", group.type == NodeType::head ? 5 : 2},
                      {"failureThreshold", timing.failures}};
  // Ray listens on its node address and on localhost; kubelet dials only the pod's address.
  if (group.start_param("node-ip-address").present()) {
    result["exec"] = polling_action(endpoint, 0);
  } else {
    result["httpGet"] = {{"path", endpoint.path}, {"port", endpoint.port}};
  }
  return result;
}

json::object startup_probe(Endpoint endpoint) {
  return {{"exec", polling_action(endpoint, startup_poll_seconds)},
          {"periodSeconds", 1},
          {"timeoutSeconds", startup_poll_seconds + 5},
          {"failureThreshold", startup_polls}};
}

// A head's agent starts after its dashboard, so this passing means that both answer.
Endpoint node_health(const ClusterSpec& spec, const Group& group) {
  const bool unified = spec.ray_version() >= first_with_node_health;
  return {agent_port.of(group), unified ? "/api/healthz" : "/api/local_raylet_healthz"};
}

bool kubelet_reaches_dashboard(const Group& head) {
  const std::string_view host = head.start_param("dashboard-host").text();
  return (host.empty() || host == "0.0.0.0") &&
         !base::equals_ignoring_case(head.start_param("include-dashboard").text(), "false");
}

json::object readiness(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
                       bool after_startup_probe) {
  if (group.type == NodeType::worker && cluster.origin_kind == serve_services.kind) {
    const auto port = group.ray_container()["ports"].find("name", "serve")["containerPort"];
    return probe(group, {static_cast<int>(port.integer().value_or(serve_port)), "/-/healthz"},
                 {.period = 5, .failures = 1});
  }
  // An older agent knows nothing of GCS. The startup probe has shown that the raylet is up.
  const bool ask_dashboard = group.type == NodeType::head && after_startup_probe &&
                             spec.ray_version() < first_with_node_health &&
                             kubelet_reaches_dashboard(group);
  const Endpoint endpoint = ask_dashboard ? Endpoint{dashboard_port.of(group), "/api/gcs_healthz"}
                                          : node_health(spec, group);
  return probe(group, endpoint, {.period = 5, .failures = 10});
}

}  // namespace

void add_probes(json::object& container, const Cluster& cluster, const ClusterSpec& spec,
                const Group& group) {
  const auto lacks = [&](std::string_view key) { return !group.ray_container()[key].present(); };
  // kubelet checks readiness the moment a startup probe passes, so a quick one ends the wait
  // without costing anything later. It would also overrule the user's own probes.
  const bool add_startup =
      lacks("startupProbe") && lacks("readinessProbe") && lacks("livenessProbe");
  if (add_startup) container["startupProbe"] = startup_probe(node_health(spec, group));
  if (lacks("readinessProbe")) {
    container["readinessProbe"] = readiness(cluster, spec, group, add_startup);
  }
  if (lacks("livenessProbe")) {
    container["livenessProbe"] =
        probe(group, node_health(spec, group), {.delay = 30, .period = 5, .failures = 120});
  }
}

}  // namespace rayway::ray
