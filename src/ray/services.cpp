#include "ray/services.hpp"

#include <algorithm>
#include <map>

#include "ray/gcs_store.hpp"
#include "ray/networking.hpp"
#include "ray/pod_builder.hpp"
#include "ray/sleep.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using base::StringMap;

struct Port {
  std::int64_t number = 0;
  std::string_view protocol = "TCP";
};
using Ports = std::map<std::string, Port, std::less<>>;

std::string_view text_or(JsonView value, std::string_view fallback) {
  return value.text().empty() ? fallback : value.text();
}

Ports head_ports(const Group& head) {
  Ports ports;
  for (const JsonView port : head.ray_container()["ports"].items()) {
    const std::int64_t number = port["containerPort"].integer().value_or(0);
    const std::string unnamed = std::to_string(number) + "-port";
    ports.emplace(text_or(port["name"], unnamed), Port{number, text_or(port["protocol"], "TCP")});
  }
  if (ports.empty()) {
    ports = {{"client", {client_port.of(head)}},
             {"dashboard", {dashboard_port.of(head)}},
             {"gcs-server", {gcs_port.of(head)}},
             {"serve", {serve_port}}};
  }
  ports.try_emplace("metrics", Port{metrics_port.of(head)});
  return ports;
}

// The API server refuses two ports with one name or one number, so the first of them stays.
json::object* add_port(json::array& ports, std::string_view name, const Port& port) {
  const bool clashes = std::ranges::any_of(ports, [&](JsonView other) {
    return other["name"].text() == name || (other["port"].integer() == port.number &&
                                            text_or(other["protocol"], "TCP") == port.protocol);
  });
  if (clashes) return nullptr;
  return &ports
              .emplace_back(
                  json::object{{"name", name}, {"port", port.number}, {"protocol", port.protocol}})
              .get_object();
}

StringMap head_selector(const Cluster& cluster, const ClusterSpec& spec) {
  StringMap labels = pod_labels(cluster, spec.head());
  StringMap selector;
  for (const std::string_view key :
       {label::cluster, label::node_type, label::identifier, label::app_name, label::created_by}) {
    selector.insert(labels.extract(std::string(key)));
  }
  return selector;
}

// Left out unless the spec names one, so that a type set by hand on the live Service stays.
void set_type(json::object& body, std::string_view type) {
  body.stable_erase("type");
  if (!type.empty()) body["type"] = type;
}

void set_annotations(json::object& child, const StringMap& annotations) {
  base::object_at(child, "metadata")["annotations"] = base::to_object(annotations);
}

// Cluster DNS would give workers the last head's address for up to 30 s. Under a mesh, though,
// only a headless Service lets others dial the pod.
bool needs_lasting_address(const Cluster& cluster, const ClusterSpec& spec) {
  if (!cluster.annotation(mesh_annotation).empty()) return false;
  return gcs_store(cluster, spec) != GcsStore::memory ||
         !cluster.annotation(annotation::sleep_after).empty();
}

}  // namespace

std::string head_service_name(const Cluster& cluster, const ClusterSpec& spec) {
  const std::string usual = cluster.meta.key.name + "-head-svc";
  return std::string(text_or(spec.head().spec["headService"]["metadata"]["name"], usual));
}

bool publishes_unready_head(const ClusterSpec& spec) {
  return spec.head().spec["headService"]["spec"]["publishNotReadyAddresses"].boolean().value_or(
      true);
}

json::object build_head_service(const Cluster& cluster, const ClusterSpec& spec,
                                const Settings& settings) {
  const JsonView own = spec.head().spec["headService"];
  const StringMap selector = head_selector(cluster, spec);
  StringMap labels = selector;
  labels.merge(own["metadata"]["labels"].string_map());
  StringMap annotations = spec["headServiceAnnotations"].string_map();
  annotations.merge(own["metadata"]["annotations"].string_map());

  json::object service =
      new_child(cluster, kube::services, head_service_name(cluster, spec), labels);
  set_annotations(service, annotations);
  if (own["metadata"]["finalizers"].present()) {
    base::object_at(service, "metadata")["finalizers"] = own["metadata"]["finalizers"].value();
  }
  json::object& body = base::object_at(service, "spec");
  body = own["spec"].members();
  const std::string_view type =
      text_or(own["spec"]["type"], spec.head().spec["serviceType"].text());
  set_type(body, type);
  body["selector"] = base::to_object(selector);
  body["publishNotReadyAddresses"] = publishes_unready_head(spec);
  const bool wants_address = settings.head_cluster_ip || needs_lasting_address(cluster, spec);
  if (!own.present() && !wants_address && (type.empty() || type == "ClusterIP")) {
    body["clusterIP"] = "None";
  }
  for (const auto& [name, port] : head_ports(spec.head())) {
    json::object* added = add_port(base::array_at(body, "ports"), name, port);
    if (added == nullptr || port.protocol != "TCP") continue;
    (*added)["appProtocol"] = app_protocol(cluster, spec, name, port.number);
  }
  return service;
}

std::string worker_service_name(const Cluster& cluster) {
  return cluster.meta.key.name + "-headless";
}

json::object build_worker_service(const Cluster& cluster) {
  const std::string& name = cluster.meta.key.name;
  StringMap labels;
  labels.emplace(label::cluster, name);
  labels.emplace(label::worker_service, name);
  json::object service = new_child(cluster, kube::services, worker_service_name(cluster), labels);
  service["spec"] = {{"type", "ClusterIP"},
                     {"clusterIP", "None"},
                     {"publishNotReadyAddresses", true},
                     {"selector", {{label::cluster, name}, {label::node_type, "worker"}}}};
  return service;
}

void add_serve_ports(json::array& ports, const ClusterSpec& spec) {
  for (const auto& [name, port] : head_ports(spec.head())) {
    if (name == "serve" || name.starts_with("serve-")) add_port(ports, name, port);
  }
}

std::string serve_service_name(const Cluster& cluster) {
  return cluster.meta.key.name + "-serve-svc";
}

std::optional<json::object> build_serve_service(const Cluster& cluster, const ClusterSpec& spec) {
  json::array ports;
  add_serve_ports(ports, spec);
  if (ports.empty()) return std::nullopt;

  const std::string& name = cluster.meta.key.name;
  StringMap labels;
  labels.emplace(label::cluster, name);
  labels.emplace(label::origin_name, name);
  labels.emplace(label::origin_kind, clusters.kind);
  labels.emplace(label::serve, name + "-serve");
  json::object service = new_child(cluster, kube::services, serve_service_name(cluster), labels);
  service["spec"] = {{"selector", {{label::cluster, name}}}, {"ports", std::move(ports)}};
  set_type(base::object_at(service, "spec"), spec.head().spec["serviceType"].text());
  return service;
}

std::string ingress_name(const Cluster& cluster) {
  return short_name(cluster.meta.key.name + "-head-ingress");
}

json::object build_ingress(const Cluster& cluster, const ClusterSpec& spec,
                           std::string_view head_service) {
  StringMap labels = common_labels(cluster);
  labels.emplace(label::identifier, identifier(cluster.meta.key.name, NodeType::head));
  json::object ingress = new_child(cluster, kube::ingresses, ingress_name(cluster), labels);

  StringMap annotations = cluster.annotations;
  std::erase_if(annotations,
                [](const auto& item) { return item.first.starts_with("rayway.dev/"); });
  const auto ingress_class = annotations.extract(std::string(annotation::ingress_class));
  set_annotations(ingress, annotations);

  const JsonView options = spec.head().spec["ingressOptions"];
  const Port dashboard = head_ports(spec.head())
                             .try_emplace("dashboard", Port{dashboard_port.of(spec.head())})
                             .first->second;
  json::object rule;
  if (!options["host"].text().empty()) rule["host"] = options["host"].text();
  base::array_at(base::object_at(rule, "http"), "paths")
      .push_back(json::object{
          {"path", text_or(options["path"], "/")},
          {"pathType", text_or(options["pathType"], "Prefix")},
          {"backend",
           {{"service", {{"name", head_service}, {"port", {{"number", dashboard.number}}}}}}}});

  json::object& body = base::object_at(ingress, "spec");
  base::array_at(body, "rules").push_back(std::move(rule));
  if (!options["tls"].items().empty()) body["tls"] = options["tls"].value();
  if (ingress_class) body["ingressClassName"] = ingress_class.mapped();
  return ingress;
}

}  // namespace rayway::ray
