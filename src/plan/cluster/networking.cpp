#include "ray/networking.hpp"

#include <format>

#include "kube/managed.hpp"
#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "plan/cluster/security.hpp"
#include "ray/services.hpp"

namespace rayway::plan::cluster {
namespace {

using base::JsonView;
using Verb = Action::Verb;

// Kubernetes cannot change a Service's name or address, and workers would lose a head whose
// Service was made anew. The rest of the edit is applied.
void keep_identity(Pass& pass, json::object& desired, JsonView live) {
  const auto cannot = [&](std::string_view change) {
    pass.unapplied.push_back(std::format(
        "spec.headGroupSpec: the live Service {} cannot {}; delete it to have it made anew",
        pass.head_service_name, change));
  };
  const std::string name = ray::head_service_name(pass.cluster, pass.spec);
  if (name != pass.head_service_name) cannot("be renamed to " + name);

  json::object& spec = base::object_at(desired, "spec");
  const json::value asked = spec;
  const std::string_view asked_ip = JsonView(asked)["clusterIP"].text();
  const std::string_view live_ip = live["spec"]["clusterIP"].text();
  spec.stable_erase("clusterIP");
  const std::string_view type = JsonView(asked)["type"].text();
  if (live_ip == "None" && !type.empty() && type != "ClusterIP") {
    cannot(std::format("go from headless to type {}", type));
    spec = {{"publishNotReadyAddresses", spec["publishNotReadyAddresses"]},
            {"selector", spec["selector"]},
            {"ports", spec["ports"]}};
    for (json::value& port : spec["ports"].as_array()) port.as_object().erase("nodePort");
  } else if (pass.spec.head().spec["headService"].present() && asked_ip != live_ip &&
             (!asked_ip.empty() || live_ip == "None")) {
    cannot(std::format("change its cluster IP from {} to {}", live_ip,
                       asked_ip.empty() ? "an allocated one" : asked_ip));
  }
}

void plan_head_service(Pass& pass) {
  json::object desired = ray::build_head_service(pass.cluster, pass.spec, pass.settings);
  if (pass.head_service == nullptr) {
    pass.add_prerequisite(
        child_action(Verb::create, kube::services, pass.head_service_name, std::move(desired)));
    return;
  }
  if (pass.head_service->meta.terminating) return;
  const json::value live = pass.head_service->parsed();
  keep_identity(pass, desired, live);
  // A running head keeps the labels it was made with, so the selector moves only between heads.
  if (!pass.census.heads.empty()) base::object_at(desired, "spec").stable_erase("selector");
  auto patch = kube::update_patch(desired, live);
  if (!patch) return;

  const bool moves_selector =
      base::object_at(desired, "spec").contains("selector") &&
      base::object_at(desired, "spec")["selector"] != JsonView(live)["spec"]["selector"].value();
  Action action =
      child_action(Verb::patch, kube::services, pass.head_service_name, std::move(*patch));
  if (moves_selector) {
    pass.add_prerequisite(std::move(action));
  } else {
    pass.add(std::move(action));
  }
}

// A job or a service has a second Service for the same head.
void plan_owners_head_services(Pass& pass) {
  const bool publish = ray::publishes_unready_head(pass.spec);
  for (const auto& service : pass.observed.services) {
    const std::string& kind = service->controller_kind;
    if (!service->is_head_service || (kind != ray::jobs.kind && kind != ray::serve_services.kind)) {
      continue;
    }
    if (JsonView(service->parsed())["spec"]["publishNotReadyAddresses"].is_true() != publish) {
      pass.add(child_action(Verb::patch, kube::services, service->meta.key.name,
                            {{"spec", {{"publishNotReadyAddresses", publish}}}}));
    }
  }
}

std::optional<json::object> wanted_worker_service(const Pass& pass) {
  if (!pass.spec.has_multi_host_group()) return std::nullopt;
  return ray::build_worker_service(pass.cluster);
}

std::optional<json::object> wanted_serve_service(Pass& pass) {
  if (!pass.cluster.is_annotated_true(ray::annotation::enable_serve_service)) return std::nullopt;
  auto service = ray::build_serve_service(pass.cluster, pass.spec);
  if (!service) {
    pass.unapplied.push_back(
        std::format("metadata.annotations[{}]: the head container has no port named serve; add one",
                    ray::annotation::enable_serve_service));
  }
  return service;
}

std::optional<json::object> wanted_ingress(const Pass& pass) {
  if (!wants_ingress(pass)) return std::nullopt;
  return ray::build_ingress(pass.cluster, pass.spec, pass.head_service_name);
}

}  // namespace

void plan_networking(Pass& pass) {
  plan_head_service(pass);
  plan_owners_head_services(pass);
  plan_optional(pass, kube::services, pass.observed.services,
                ray::worker_service_name(pass.cluster), wanted_worker_service(pass));
  plan_optional(pass, kube::services, pass.observed.services, ray::serve_service_name(pass.cluster),
                wanted_serve_service(pass));
  plan_optional(pass, kube::services, pass.observed.services, ray::mesh_service_name(pass.cluster),
                ray::build_mesh_service(pass.cluster, pass.spec));
  plan_optional(pass, kube::ingresses, pass.observed.ingresses, ray::ingress_name(pass.cluster),
                wanted_ingress(pass));
}

}  // namespace rayway::plan::cluster
