#include "ray/services.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "checks/manifest/checks.hpp"
#include "checks/manifest/network_rules.hpp"
#include "ray/validation.hpp"

namespace rayway::checks::manifest {
namespace {

std::string as_yaml(const base::StringMap& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels)
    pairs.push_back(say("{}: {}", key, base::to_text(json::string(value))));
  return say("{{{}}}", base::join(pairs, ", "));
}

std::string selector_fix(const Pod& head) {
  if (head.cluster == nullptr)
    return say("Select labels that only the head has, out of {}.", as_yaml(head.labels));
  if (kind_of(*head.place.object) != ray::clusters.kind) {
    return say(
        "Its cluster gets a random name. Use the operator's Service {}-head-svc, or select a label "
        "that you give the head's template.",
        name_of(*head.place.object));
  }
  return say("Set selector: {{ray.io/cluster: {}, ray.io/node-type: head}}.",
             head.cluster->model.meta.key.name);
}

bool has_role(const Service& service, Role role) {
  return std::ranges::any_of(service.tree["spec"]["ports"].items(), [&](JsonView port) {
    return role_at(service.head, pod_port(*service.head, port).value_or(0)) == role;
  });
}

void check_selector(const Scene& scene, const Service& service, Reporter& reporter) {
  const JsonView selector = service.tree["spec"]["selector"];
  if (selector.members().empty() || service.other != nullptr) return;
  const bool is_for_head =
      std::ranges::any_of(service.tree["spec"]["ports"].items(), [&](JsonView port) {
        return port["port"].present() &&
               find_target(scene, *service.place.object, service.ns, service.name, port["port"])
                       .role != Role::other;
      });
  const std::string name = say("{}/{}", service.ns, selector[ray::label::cluster].text());
  const Cluster* const named = scene.cluster_names.find(service.place.object->file, name);
  const bool wants_head = selector[ray::label::node_type].text() == "head";
  const auto nearby = scene.heads.find(service.ns);
  if (nearby == scene.heads.end() || (named == nullptr && scene.cluster_names.contains(name)))
    return;
  if (!is_for_head && (named == nullptr || !wants_head)) return;
  const Pod& head = named != nullptr ? *named->head : *nearby->second;
  const bool beside = head.place.object->file == service.place.object->file;
  if (!beside && !scene.is_unique(*head.place.object)) return;
  reporter.add(rule::service_misses_head, service.at("spec.selector"),
               say("{} selects {}, which matches no head, such as {}.", service.title(),
                   as_yaml(selector.string_map()), head.title),
               selector_fix(head), error_if(named != nullptr || beside));
}

void check_port(const Service& service, JsonView port, const Place& place, Reporter& reporter) {
  const Pod& head = *service.head;
  const auto target = pod_port(head, port);
  const Role intended = intended_role(port);
  const std::int64_t number = port["port"].integer().value_or(0);
  if (!target) {
    const std::string_view name = port["targetPort"].text();
    // The operator adds this one.
    if (name.empty() || (name == "metrics" && head.cluster != nullptr) || service.worker != nullptr)
      return;
    reporter.add(rule::service_misses_port, place,
                 say("{} sends port {} to the port named \"{}\", which {} does not declare.",
                     service.title(), number, name, head.title),
                 intended == Role::other
                     ? "Give targetPort as a number."
                     : say("Set targetPort: {}.",
                           head.port(port_of(intended)).value_or(port_of(intended).fallback)));
    return;
  }
  const Role role = role_at(&head, *target);
  if (role == Role::other && intended != Role::other && head.port(port_of(intended)) &&
      !has_role(service, intended)) {
    const int listening = *head.port(port_of(intended));
    // A sidecar may stand in front of Ray.
    const json::array& containers = head.spec["containers"].items();
    const bool declared_by_sidecar = std::ranges::any_of(containers, [&](JsonView container) {
      return &container.value() != &head.container.value() &&
             std::ranges::any_of(container["ports"].items(), [&](JsonView own) {
               return own["containerPort"].integer() == target;
             });
    });
    if (declared_by_sidecar) return;
    reporter.add(rule::service_misses_port,
                 service.generated ? head.container_place / "ports" : place,
                 say("{} sends port {} to port {} of the head, but {} listens on {}.",
                     service.title(), number, *target, name_of(intended), listening),
                 say("Set {}: {}. Or: {}", service.generated ? "containerPort" : "targetPort",
                     listening, head.flag_fix(port_of(intended).param, std::to_string(*target))),
                 error_if(containers.size() == 1 && !service.generated));
  }
  if (role != Role::other && service.worker != nullptr && port["targetPort"].text().empty() &&
      !service.is_headless()) {
    reporter.add(rule::service_misses_head, service.at("spec.selector"),
                 say("{} selects {} as well as the head, so some connections go to workers, which "
                     "refuse them.",
                     service.title(), service.worker->title),
                 selector_fix(head));
  }
}

void check_dashboard(const Service& service, Reporter& reporter) {
  const Pod& head = *service.head;
  if (!head.start.flags_known || !has_role(service, Role::dashboard)) return;
  const std::string_view host = head.flag("dashboard-host").value_or("localhost");
  const bool ipv6 = service.tree["spec"]["ipFamilies"].at(0).text() == "IPv6";
  const bool local = is_one_of(host, {"localhost", "127.0.0.1", "::1"});
  // In a RayCluster, localhost is a deliberate choice, and the generated port just stays closed.
  // In an IPv6 cluster, the operator turns 0.0.0.0 into "::".
  if ((local && !service.generated) || (ipv6 && host == "0.0.0.0" && !head.generated_start)) {
    reporter.add(rule::dashboard_not_listening, head.flag_place("dashboard-host"),
                 say("{} binds the dashboard to {}, where {}{} cannot reach it.", head.title, host,
                     ipv6 ? "the IPv6 " : "", service.title()),
                 head.flag_fix("dashboard-host", ipv6 ? "::" : "0.0.0.0"));
  }
}

// The operator's own uses of the head Service.
void check_head_service(const Service& service, Reporter& reporter) {
  const Pod& head = *service.head;
  const Cluster& cluster = *head.cluster;
  const JsonView ports = service.tree["spec"]["ports"];
  const Place place = head.container_place / "ports";
  const auto gcs = head.port(ray::gcs_port);
  const bool has_gcs = std::ranges::any_of(
      ports.items(), [&](JsonView port) { return port["port"].integer() == gcs; });
  if (gcs && !has_gcs && !service.is_headless() && !cluster.workers.empty()) {
    reporter.add(rule::service_misses_port, place,
                 say("{} lacks port {}, so workers cannot reach GCS. It has {}.", service.title(),
                     *gcs, port_list(service)),
                 say("Add {{name: gcs-server, containerPort: {}}} to the head's ports.", *gcs));
  }
  if (!cluster.model.origin_kind.empty() && !ports.find("name", "dashboard").present()) {
    reporter.add(
        rule::service_misses_port, place,
        say("{} has no port named \"dashboard\", which KubeRay's operator calls. It has {}.",
            service.title(), port_list(service)),
        say("Add {{name: dashboard, containerPort: {}}} to the head's ports.",
            head.port(ray::dashboard_port).value_or(ray::dashboard_port.fallback)),
        error_if(cluster.model.origin_kind != ray::jobs.kind));
  }
}

void check_unready(const Service& service, Reporter& reporter) {
  const Pod& head = *service.head;
  const Cluster* const cluster = head.cluster;
  if (cluster != nullptr &&
      (cluster->workers.empty() ||
       (!service.generated &&
        service.name != ray::head_service_name(cluster->model, cluster->spec))))
    return;
  if (cluster == nullptr && !has_role(service, Role::gcs)) return;
  const std::string message = say(
      "{} hides the head until it is ready, so workers wait although GCS is up.", service.title());
  if (!service.tree["spec"]["publishNotReadyAddresses"].is_true()) {
    const bool waits = cluster != nullptr || service.is_headless() ||
                       head.container["readinessProbe"].present() ||
                       head.container["startupProbe"].present();
    reporter.add(
        rule::service_hides_unready_head, service.place / "spec.publishNotReadyAddresses", message,
        service.generated || cluster == nullptr
            ? "Set publishNotReadyAddresses: true in its spec."
            : "Set publishNotReadyAddresses: true on it, and in headGroupSpec.headService.spec.",
        waits ? Severity::warning : Severity::info);
    return;
  }
  if (!service.generated) return;
  const JsonView own = head.group->spec["headService"];
  if (!own["spec"]["publishNotReadyAddresses"].present() &&
      (own.present() || !service.is_headless())) {
    reporter.add(rule::service_hides_unready_head, service.place,
                 say("Under KubeRay, {} Rayway's operator publishes it at once.", message),
                 "Set headService: {spec: {publishNotReadyAddresses: true}} in headGroupSpec.",
                 Severity::info);
  }
}

bool is_restricted(const Service& service) {
  const json::array& ranges = service.tree["spec"]["loadBalancerSourceRanges"].items();
  if (!ranges.empty())
    return std::ranges::none_of(ranges,
                                [](JsonView range) { return range.text().ends_with("/0"); });
  return std::ranges::any_of(
      service.tree["metadata"]["annotations"].members(), [](const auto& annotation) {
        const std::string value = base::to_lower(JsonView(annotation.value()).text());
        return value == "internal" || (annotation.key().ends_with("-internal") && value != "false");
      });
}

void check_type(const Scene& scene, const Service& service, Reporter& reporter) {
  const std::string_view type = service.tree["spec"]["type"].text();
  if (!is_one_of(type, {"LoadBalancer", "NodePort"})) return;
  Target worst;
  for (const JsonView port : service.tree["spec"]["ports"].items()) {
    const Target target =
        find_target(scene, *service.place.object, service.ns, service.name, port["port"]);
    if (target.role > worst.role) worst = target;
  }
  check_exposure(worst, service.at("spec.type"), say("{}, a {},", service.title(), type),
                 is_restricted(service), reporter);
}

}  // namespace

void check_exposure(const Target& target, const Place& place, std::string_view way, bool restricted,
                    Reporter& reporter) {
  const Pod* const head = target.head;
  if (target.role == Role::other || (head != nullptr && head->token == true)) return;
  // Ray's TLS asks callers for a certificate, but the dashboard does not use it.
  if (head != nullptr && head->tls == true && target.role != Role::dashboard) return;
  const bool certain = head != nullptr && head->token == false;
  reporter.add(
      rule::exposed_without_auth, place,
      say("{} opens {} to {}{} anyone there can run code on it.", way, name_of(target.role),
          restricted ? "a private network" : "callers outside the cluster",
          certain ? say(", and {} asks for no token:", head->title)
                  : ". Unless the head asks for a token,"),
      head != nullptr && head->cluster == nullptr
          ? "Give every node RAY_AUTH_MODE=token and RAY_AUTH_TOKEN (Ray 2.52 or later), or reach "
            "it through rayway gateway."
          : "Set authOptions: {mode: token} on the cluster (Ray 2.52 or later), or reach it "
            "through rayway gateway.",
      restricted || (head != nullptr && !certain) ? Severity::info : Severity::warning);
}

void check_services(const Scene& scene, Reporter& reporter) {
  for (const Service& service : scene.services) {
    const json::array& ports = service.tree["spec"]["ports"].items();
    if (ports.size() > ray::max_head_ports) continue;
    check_type(scene, service, reporter);
    if (service.head == nullptr) {
      check_selector(scene, service, reporter);
      continue;
    }
    for (std::size_t i = 0; i < ports.size(); ++i)
      check_port(service, ports[i], service.at(say("spec.ports[{}].targetPort", i)), reporter);
    check_dashboard(service, reporter);
    check_unready(service, reporter);
    const Cluster* const cluster = service.head->cluster;
    if (service.generated ||
        (cluster != nullptr &&
         service.name == ray::head_service_name(cluster->model, cluster->spec)))
      check_head_service(service, reporter);
  }
}

}  // namespace rayway::checks::manifest
