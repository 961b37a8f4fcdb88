#include "ray/networking.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "base/text.hpp"
#include "ray/features.hpp"
#include "ray/head_access.hpp"
#include "ray/start_command.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

// kubelet expands this in the command, and in the variable that repeats it.
constexpr std::string_view pod_ip_variable = "RAYWAY_POD_IP";

// Ray would choose these at random. The numbers are those of Ray's guide to Istio.
constexpr std::array node_ports{
    RayPort{"node-manager-port", 6380}, RayPort{"object-manager-port", 6381},
    RayPort{"runtime-env-agent-port", 6382}, RayPort{"dashboard-agent-grpc-port", 6383}};
constexpr RayPort first_worker_port{"min-worker-port", 10002};
constexpr std::string_view last_worker_param = "max-worker-port";
constexpr std::string_view worker_list_param = "worker-port-list";
constexpr int usual_worker_ports = 100;
// Each port costs memory in every proxy of the namespace.
constexpr std::size_t max_mesh_ports = 1000;
constexpr int max_port = 65535;

bool is_in_mesh(const Cluster& cluster) { return cluster.annotation(mesh_annotation) == "istio"; }

std::vector<const Group*> groups_of(const ClusterSpec& spec) {
  std::vector<const Group*> groups{&spec.head()};
  for (const Group& group : spec.workers()) groups.push_back(&group);
  return groups;
}

int last_worker_port(const Group& group) {
  const int usual = std::min(first_worker_port.of(group) + usual_worker_ports - 1, max_port);
  return RayPort{last_worker_param, usual}.of(group);
}

std::optional<int> parse_port(std::string_view text) {
  const auto port = base::parse_number<int>(base::trim(text));
  return port > 0 && port <= max_port ? port : std::nullopt;
}

std::vector<std::string_view> listed_worker_ports(const Group& group) {
  return base::split(base::trim(group.start_param(worker_list_param).text(), "'\" "), ',');
}

// Stops soon after `max_mesh_ports`.
std::set<int> mesh_ports(const ClusterSpec& spec) {
  std::set<int> ports;
  for (const Group* group : groups_of(spec)) {
    ports.insert(agent_port.of(*group));
    for (const RayPort& port : node_ports) ports.insert(port.of(*group));
    const auto listed = listed_worker_ports(*group);
    for (const std::string_view text : listed) ports.insert(parse_port(text).value_or(max_port));
    if (!listed.empty()) continue;
    const int last = last_worker_port(*group);
    for (int port = first_worker_port.of(*group); port <= last && ports.size() <= max_mesh_ports;) {
      ports.insert(port++);
    }
  }
  return ports;
}

void check_mesh_ports(const Group& group, Problems& problems) {
  const auto refuse_if = [&](bool wrong, std::string_view param) {
    problems.refuse_if(wrong, std::format("{}.rayStartParams.{}", group.field, param),
                       std::format("{} needs to know this port; give a number from 1 to {}",
                                   mesh_annotation, max_port));
  };
  std::vector params{agent_port.param, first_worker_port.param, last_worker_param};
  for (const RayPort& port : node_ports) params.push_back(port.param);
  for (const std::string_view param : params) {
    const JsonView given = group.start_param(param);
    refuse_if(given.present() && !parse_port(given.text()), param);
  }
  refuse_if(
      !std::ranges::all_of(listed_worker_ports(group),
                           [](std::string_view text) { return parse_port(text).has_value(); }),
      worker_list_param);
}

}  // namespace

base::StringMap network_params(const Cluster& cluster, const Group& group,
                               const Settings& settings) {
  base::StringMap params;
  const auto suggest = [&](std::string_view param, std::string value) {
    if (!group.start_param(param).present()) params.emplace(param, std::move(value));
  };
  if (settings.ipv6) {
    // Ray would take an IPv4 address if it found one, even if that leads only out of the cluster.
    suggest("node-ip-address", std::format("$({})", pod_ip_variable));
    // Manifests write 0.0.0.0 to mean every address.
    const std::string_view host = base::trim(group.start_param("dashboard-host").text(), "'\"");
    if (group.type == NodeType::head && (host.empty() || host == "0.0.0.0")) {
      params["dashboard-host"] = "::";
    }
  }
  if (!is_in_mesh(cluster)) return params;
  for (const RayPort& port : node_ports) suggest(port.param, std::to_string(port.fallback));
  if (listed_worker_ports(group).empty()) {
    suggest(first_worker_port.param, std::to_string(first_worker_port.fallback));
    suggest(last_worker_param, std::to_string(last_worker_port(group)));
  }
  return params;
}

void add_networking(const PodDraft& draft) {
  if (!draft.settings.ipv6) return;
  json::array& env = base::array_at(draft.ray_container(), "env");
  const bool own_address = draft.group.ray_container()["env"].find("name", "RAY_ADDRESS").present();
  for (json::value& variable : env) {
    if (draft.is_head() && !own_address && JsonView(variable)["name"].text() == "RAY_ADDRESS") {
      variable.as_object()["value"] =
          std::format("[$({})]:{}", pod_ip_variable, gcs_port_text(draft.spec));
    }
  }
  json::object pod_ip;
  pod_ip["name"] = pod_ip_variable;
  base::object_at(base::object_at(pod_ip, "valueFrom"), "fieldRef")["fieldPath"] = "status.podIP";
  // A value can refer only to the variables before it.
  env.insert(env.begin(), json::value(std::move(pod_ip)));
}

void check_networking(const Subject& subject, Problems& problems) {
  const auto refuse_unless = [&](std::string_view key, std::string_view on, std::string_view off) {
    const std::string_view value = subject.cluster.annotation(key);
    problems.refuse_if(
        !value.empty() && value != on && value != off, std::format("metadata.annotations[{}]", key),
        std::format(R"(is "{}"; set it to "{}" or "{}")", base::abbreviate(value, 60), on, off));
  };
  refuse_unless(mesh_annotation, "istio", "none");
  refuse_unless(app_protocols_annotation, "true", "false");
  if (!is_in_mesh(subject.cluster)) return;
  for (const Group* group : groups_of(subject.spec)) check_mesh_ports(*group, problems);
  problems.refuse_if(
      mesh_ports(subject.spec).size() > max_mesh_ports,
      std::format("metadata.annotations[{}]", mesh_annotation),
      std::format("the groups use over {} ports, each of which every proxy must hold; lower {}",
                  max_mesh_ports, last_worker_param));
}

std::string serve_config_for(std::string_view head_ip, std::string body) {
  if (!head_ip.contains(':')) return body;
  auto config = base::parse_json(body);
  if (!config || !config->is_object()) return body;
  const JsonView options = JsonView(*config)["http_options"];
  // Serve's default. It listens for both families on "::".
  const bool everywhere = !options["host"].present() || options["host"].text() == "0.0.0.0";
  if (!everywhere || (options.present() && !options.value().is_object())) return body;
  base::object_at(config->get_object(), "http_options")["host"] = "::";
  return base::to_text(*config);
}

std::string mesh_service_name(const Cluster& cluster) { return cluster.meta.key.name + "-mesh"; }

std::optional<json::object> build_mesh_service(const Cluster& cluster, const ClusterSpec& spec) {
  if (!is_in_mesh(cluster)) return std::nullopt;
  base::StringMap selector;
  selector.emplace(label::cluster, cluster.meta.key.name);
  json::object service = new_child(cluster, kube::services, mesh_service_name(cluster), selector);
  // Or every proxy in the mesh would hold these ports.
  base::object_at(base::object_at(service, "metadata"), "annotations")
      .emplace("networking.istio.io/exportTo", ".");
  json::object& body = base::object_at(service, "spec");
  body["clusterIP"] = "None";
  body["publishNotReadyAddresses"] = true;
  body["selector"] = base::to_object(selector);
  // Ray dials pod addresses, by which Istio routes only what is declared as TCP.
  std::set<int> ports = mesh_ports(spec);
  // The head Service may not be headless. Istio takes only one protocol for each port of a pod.
  if (!cluster.is_annotated_true(app_protocols_annotation)) {
    const Group& head = spec.head();
    ports.insert(
        {gcs_port.of(head), dashboard_port.of(head), client_port.of(head), serve_port_of(head)});
  }
  for (const int port : ports) {
    base::array_at(body, "ports")
        .push_back(json::object{{"name", std::format("tcp-{}", port)},
                                {"port", port},
                                {"protocol", "TCP"},
                                {"appProtocol", "tcp"}});
  }
  return service;
}

std::string_view app_protocol(const Cluster& cluster, const ClusterSpec& spec,
                              std::string_view name, std::int64_t port) {
  if (!cluster.is_annotated_true(app_protocols_annotation)) return "tcp";
  // By number where Ray has one: manifests name these ports freely.
  const Group& head = spec.head();
  if (port == gcs_port.of(head) || port == client_port.of(head)) {
    return HeadAccess::expect(cluster, spec).tls.value_or(false) ? "tls" : "grpc";
  }
  if (port == dashboard_port.of(head) || port == metrics_port.of(head) ||
      port == serve_port_of(head)) {
    return "http";
  }
  return name == "serve-grpc" ? "grpc" : "tcp";
}

}  // namespace rayway::ray
