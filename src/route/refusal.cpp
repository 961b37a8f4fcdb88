#include "route/refusal.hpp"

#include <array>
#include <format>

#include "base/text.hpp"
#include "http/grpc.hpp"
#include "ray/sleep.hpp"
#include "route/pages.hpp"

namespace rayway::route {
namespace {

using enum Refusal::Kind;
using http::grpc::Code;

struct Presentation {
  std::string_view name;
  std::string_view title;
  int status;
  Code code;
};

// In the order of Refusal::Kind.
constexpr auto presentations = std::to_array<Presentation>({
    {"no_access", "No access", 401, Code::unauthenticated},
    {"forbidden", "Not allowed", 403, Code::permission_denied},
    {"bad_request", "This request cannot be served", 400, Code::invalid_argument},
    {"absent", "No such cluster", 404, Code::not_found},
    {"suspended", "The cluster is suspended", 503, Code::failed_precondition},
    {"unusable", "The cluster needs attention", 503, Code::failed_precondition},
    {"finished", "The job has finished", 410, Code::failed_precondition},
    {"starting", "The cluster is starting", 503, Code::unavailable},
    {"unavailable", "Not available right now", 503, Code::unavailable},
});

constexpr auto service_names = std::to_array<std::string_view>(
    {"Ray Client server", "dashboard", "GCS", "Serve HTTP proxy", "Serve gRPC proxy"});

const Presentation& presentation_of(Refusal::Kind kind) {
  return presentations.at(std::to_underlying(kind));
}

// Ray retries most statuses in silence. These are the ones whose text it shows.
Code grpc_code(Refusal::Kind kind, const http::Request& request) {
  const Code natural = presentation_of(kind).code;
  const Rpc rpc = rpc_of(request);
  if (rpc == Rpc::other) return natural;
  // A running session or node rides out "unavailable", but `ray start` would wait without a word.
  if (natural == Code::unavailable && !request.path().ends_with("/GetClusterId")) return natural;
  if (rpc == Rpc::gcs && (kind == no_access || kind == bad_request)) return natural;
  return Code::failed_precondition;
}

int http_status(Refusal::Kind kind, const http::Request& request) {
  // `ray job` would say that the cluster has no Jobs API.
  if (kind == absent && request.path().ends_with("/api/version")) return 503;
  return presentation_of(kind).status;
}

// `ray job` drops the body of its first reply, but shows the reason phrase.
std::string reason_phrase(std::string_view message) {
  constexpr std::size_t limit = 600;
  std::string line;
  for (const char c : base::abbreviate(message, limit)) {
    const char shown = c >= ' ' && c <= '~' ? c : ' ';
    if (shown != ' ' || !line.ends_with(' ')) line += shown;
  }
  return std::string(base::trim(line));
}

http::Response render_http(const Refusal& refusal, const http::Request& request) {
  const int status = http_status(refusal.kind, request);
  const bool browser = is_browser_navigation(request);
  http::Response response =
      browser ? message_page(status, presentation_of(refusal.kind).title, refusal.message)
              : own_reply(status, "text/plain; charset=utf-8", refusal.message + "\n");
  response.reason = reason_phrase(refusal.message);
  if (refusal.kind == no_access) response.headers.emplace_back("www-authenticate", "Bearer");
  if (refusal.kind == starting || refusal.kind == unavailable) {
    response.headers.emplace_back("retry-after", "3");
    if (browser && request.method == "GET") response.headers.emplace_back("refresh", "3");
  }
  return response;
}

std::string sentence(std::string_view opening, std::string_view detail) {
  detail = base::trim(detail, ". \n");
  return std::format("{}{}{}.", opening, detail.empty() ? "" : ": ", detail);
}

std::string subject(const Route& route) {
  if (route.has_cluster) return "Cluster " + route.cluster.text();
  return (route.role == ray::Role::job ? "Job " : "Service ") + route.cluster.text();
}

// As kubectl names it.
std::string_view kind_of(ray::Role role) {
  if (role == ray::Role::cluster) return "raycluster";
  return role == ray::Role::job ? "rayjob" : "rayservice";
}

}  // namespace

std::string_view to_string(Refusal::Kind kind) { return presentation_of(kind).name; }

http::Response render(const Refusal& refusal, const http::Request& request) {
  http::Response response =
      is_grpc(request)
          ? http::grpc::trailers_only({grpc_code(refusal.kind, request), refusal.message})
          : render_http(refusal, request);
  http::set_header(response.headers, "rayway-gateway", "1");
  response.headers.emplace_back("rayway-refusal", std::string(to_string(refusal.kind)));
  return response;
}

Refusal unreachable(const Route& route, Service service, std::string_view failure) {
  const bool serve = service == Service::serve_http || service == Service::serve_grpc;
  if (serve && route.public_serve) return application_down();
  if (route.balances()) {
    const kube::Key key = route.object().key;
    return {unavailable,
            sentence(std::format("No Serve proxy of service {} answers", key.text()), failure) +
                std::format(" `rayway status rayservice/{} -n {}` says more.", key.name, key.ns)};
  }
  const std::string what = std::format("The {} of cluster {} does not answer on port {}",
                                       service_names.at(std::to_underlying(service)),
                                       route.cluster.text(), route.port(service));
  return {unavailable,
          sentence(what, failure) +
              (serve ? " Check that Serve is running and listens on 0.0.0.0."
                     : " If this lasts, check the head's log, that Ray listens on 0.0.0.0, and "
                       "that no NetworkPolicy keeps the gateway out.")};
}

Refusal still_starting(const Route& route) {
  return {starting, sentence(subject(route) + " is still starting", route.detail)};
}

Refusal not_found(const ray::Target& target) {
  if (target.role == ray::Role::job || target.role == ray::Role::service) {
    return {absent, std::format("The gateway serves no {0} {1}. If `kubectl get {2}s -n {3}` lists "
                                "it, let the gateway list and watch {2}s there.",
                                to_string(target.role), target.key.text(), kind_of(target.role),
                                target.key.ns)};
  }
  return {absent, std::format("The gateway serves no cluster {}. `kubectl get rayclusters -n {}` "
                              "lists those that exist.",
                              target.key.text(), target.key.ns)};
}

Refusal suspended_cluster(const Route& route) {
  return {suspended,
          std::format("{} is suspended. Resume it with `kubectl patch {} {} -n {} "
                      "--type merge -p '{{\"spec\":{{\"suspend\":false}}}}'`, unless a queue is "
                      "holding it.",
                      subject(route), kind_of(route.has_cluster ? ray::Role::cluster : route.role),
                      route.cluster.name, route.cluster.ns)};
}

Refusal cannot_wake(const Route& route, std::string_view why) {
  return {
      unusable,
      std::format("{} is asleep, and {}. Wake it with `kubectl annotate raycluster {} -n {} {}-`.",
                  subject(route), why, route.cluster.name, route.cluster.ns,
                  ray::annotation::asleep_since)};
}

Refusal unusable_cluster(const Route& route) {
  return {unusable, sentence(subject(route) + " cannot be used", route.detail)};
}

Refusal finished_job(const Route& route) {
  return {finished, std::format("{} has ended as {}, and its cluster is gone. `kubectl describe "
                                "rayjob {} -n {}` says more.",
                                subject(route), route.detail, route.owner, route.cluster.ns)};
}

Refusal gcs_not_exposed(const Route& route) {
  return {
      forbidden,
      std::format("{} does not offer its GCS through the gateway. To run code there, "
                  "use Ray Client or Jobs. To let workers join, annotate the {} with "
                  "`rayway.dev/gateway-gcs=true` (or add `expose-gcs` to the gateway's "
                  "`--cluster`), then use `rayway join`.",
                  subject(route), route.role == ray::Role::service ? "RayService" : "RayCluster")};
}

Refusal not_a_ray_call(const Route& route) {
  if (!route.has_cluster) return {bad_request, "This is not one of Ray's own gRPC calls."};
  const ray::Target serve{ray::Role::serve,
                          route.role == ray::Role::service ? route.object().key : route.cluster};
  return {bad_request,
          std::format("This is not one of Ray's own gRPC calls. For a Serve application, use the "
                      "host that starts with `{}`, or the metadata `rayway-target: {}`.",
                      serve.host_label(), serve.path().substr(1))};
}

Refusal application_down() {
  return {unavailable, "The application is not available. Try again later."};
}

}  // namespace rayway::route
