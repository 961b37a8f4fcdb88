#include "route/service_route.hpp"

#include "base/text.hpp"
#include "kube/injection.hpp"
#include "kube/syntax.hpp"
#include "ray/names.hpp"
#include "ray/pod.hpp"
#include "ray/service/status.hpp"
#include "ray/token_auth.hpp"

namespace rayway::route {
namespace {

using base::JsonView;
using State = Route::State;

constexpr std::string_view holder_prefix = "service:";
constexpr std::size_t max_detail_size = 400;

std::pair<State, std::string> state_without_cluster(const ray::ServiceStatus& status,
                                                    JsonView spec) {
  if (spec["suspend"].is_true()) return {State::suspended, ""};
  if (ray::is_foreign_manager(spec["managedBy"].text())) {
    return {State::unusable,
            "spec.managedBy hands it to another controller; use the gateway where its pods run"};
  }
  const kube::Condition* const ready = status.conditions.find(ray::condition::ready);
  if (ready == nullptr) return {State::starting, "its cluster is not made yet"};
  const bool stuck = ready->reason == ray::service_reason::invalid ||
                     ready->reason == ray::service_reason::timed_out;
  return {stuck ? State::unusable : State::starting, ready->message};
}

}  // namespace

ProxyFacts ProxyFacts::read(JsonView object) {
  const ray::Pod pod = ray::Pod::read(object);
  const JsonView ports = kube::first_container(object["spec"])["ports"];
  const auto named = [&](std::string_view name) {
    return static_cast<std::uint16_t>(
        ports.find("name", name)["containerPort"].integer().value_or(0));
  };
  return {.meta = pod.meta,
          .owner = {pod.meta.key.ns, kube::controller_of(object)["name"].string()},
          .proxy = {.pod = pod.meta.uid,
                    .host = pod.ready && !pod.meta.terminating ? pod.ip : "",
                    .http_port = named("serve"),
                    .grpc_port = named("serve-grpc")}};
}

ServiceFacts ServiceFacts::read(JsonView object) {
  const kube::Meta meta = kube::read_meta(object);
  const JsonView annotations = object["metadata"]["annotations"];
  const auto is_set = [&](std::string_view key) {
    return base::equals_ignoring_case(annotations[key].text(), "true");
  };
  const ray::ServiceStatus status = ray::ServiceStatus::read(object["status"]);
  const auto [state, detail] = state_without_cluster(status, object["spec"]);
  ServiceFacts service{
      .meta = meta,
      .active = {{meta.key.ns, status.active.name}, 100 - status.pending.traffic},
      .pending = {{meta.key.ns, status.pending.name}, status.pending.traffic},
      .token_holder = {.meta = {.key = holder_of_service(meta.key), .uid = meta.uid}},
      .vacant = {.cluster = meta.key,
                 .owner = meta.key.name,
                 .role = ray::Role::service,
                 .has_cluster = false,
                 .state = state,
                 .detail = base::abbreviate(detail, max_detail_size),
                 .exposes_gcs = is_set(ray::annotation::gateway_gcs),
                 .public_serve = is_set(ray::annotation::public_serve)}};
  const std::string secret = annotations[ray::annotation::token_secret].string();
  if (kube::is_dns_subdomain(secret)) {
    service.token_holder.access.token = {.kind = ray::TokenSource::Kind::secret_variable,
                                         .secret = secret,
                                         .key = std::string(ray::token_key)};
  }
  return service;
}

ClusterUse ServiceFacts::use_of(const kube::Key& cluster) const {
  if (cluster != active.cluster && cluster != pending.cluster) return ClusterUse::replaced;
  const bool has_both = !active.cluster.name.empty() && !pending.cluster.name.empty();
  return has_both ? ClusterUse::upgrading : ClusterUse::serving;
}

Route ServiceFacts::head_route(const Route* cluster, const std::string& token) const {
  Route route = cluster != nullptr ? *cluster : vacant;
  route.owner = meta.key.name;
  route.role = ray::Role::service;
  route.owners_token = token;
  route.exposes_gcs = vacant.exposes_gcs;
  route.public_serve = vacant.public_serve;
  return route;
}

// Proxies on workers serve whatever the state of the head.
Route ServiceFacts::serve_route(const Route* cluster, const std::string& token,
                                std::vector<Backend> backends) const {
  const bool has_served = cluster != nullptr && !active.cluster.name.empty();
  Route route = head_route(has_served ? cluster : nullptr, token);
  route.role = ray::Role::serve;
  if (cluster != nullptr) route.token = cluster->token;
  if (has_served && route.state != State::suspended) route.state = State::serving;
  route.backends = std::move(backends);
  return route;
}

std::optional<kube::Key> service_of_holder(const kube::Key& holder) {
  if (!holder.name.starts_with(holder_prefix)) return std::nullopt;
  return kube::Key{holder.ns, holder.name.substr(holder_prefix.size())};
}

kube::Key holder_of_service(const kube::Key& service) {
  return {service.ns, std::string(holder_prefix) + service.name};
}

Backend make_backend(const ClusterFacts& cluster, int weight,
                     std::span<const std::shared_ptr<const ProxyFacts>> pods) {
  Backend backend{.weight = weight};
  for (const auto& pod : pods) {
    if (pod->meta.controller_uid != cluster.meta.uid || pod->proxy.host.empty()) continue;
    // Serve has one port for all its proxies, which workers need not declare.
    Proxy& proxy = backend.proxies.emplace_back(pod->proxy);
    proxy.cluster = cluster.meta.uid;
    if (proxy.http_port == 0)
      proxy.http_port = cluster.ports.at(std::to_underlying(Service::serve_http));
    if (proxy.grpc_port == 0)
      proxy.grpc_port = cluster.ports.at(std::to_underlying(Service::serve_grpc));
  }
  return backend;
}

}  // namespace rayway::route
