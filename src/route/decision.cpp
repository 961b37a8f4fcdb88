#include "route/decision.hpp"

#include <format>

#include "route/access.hpp"
#include "route/addressing.hpp"
#include "route/pages.hpp"
#include "route/screening.hpp"
#include "route/sign_in.hpp"
#include "route/site.hpp"

namespace rayway::route {
namespace {

using enum Refusal::Kind;
using Via = Forward::Via;

// One request, once it is known what it addresses.
struct Call {
  const http::Request& request;
  const Caller& caller;
  const Observed& observed;
  const Site& site;
  const Destination& destination;

  [[nodiscard]] std::string_view path() const {
    return request.path().substr(destination.prefix_size);
  }
  [[nodiscard]] std::string_view path_and_query() const {
    return std::string_view(request.target).substr(destination.prefix_size);
  }
  [[nodiscard]] bool is_endpoint() const { return path().starts_with(endpoint_prefix); }
  [[nodiscard]] bool is_public() const {
    return destination.target && route::is_public(*destination.target, destination.route.get()) &&
           !is_endpoint();
  }
  [[nodiscard]] std::string_view token() const {
    return caller.tunnel ? caller.tunnel->token : shown_token(request, destination.route.get());
  }
};

std::optional<Decision> own_page(const http::Request& request, const Site& site,
                                 const Observed& observed) {
  if (site.label.empty() && request.path() == "/" &&
      http::find_header(request.headers, target_header).empty()) {
    const std::string& domain = observed.settings.domain;
    return Answer{home_page(
        site.origin(), domain.empty() ? "" : site.origin_of("NAME--NAMESPACE--cluster." + domain))};
  }
  return sign_in_step(request, site, observed);
}

// Every tenant's pages would share one origin on the gateway's own host.
std::optional<Decision> turn_browser_away(const Call& call) {
  const Destination& destination = call.destination;
  if (destination.via != Via::path || !is_browser_navigation(call.request)) return std::nullopt;
  const std::string& domain = call.observed.settings.domain;
  const bool named = destination.prefix_size > 0;
  if (named && !domain.empty()) {
    const std::string origin = call.site.origin_of(destination.target->host_label() + "." + domain);
    return Answer{redirect(
        307, std::format("{}{}{}", origin, call.path().empty() ? "/" : "", call.path_and_query()))};
  }
  if (call.is_public()) return std::nullopt;
  return Refusal{
      forbidden,
      std::format("This address is for tools: a browser needs a host for each cluster. "
                  "Run `rayway connect {}{}` and open the address that it prints.",
                  call.site.origin(), named ? destination.target->path() : "/NAMESPACE/NAME")};
}

std::expected<Grant, Decision> admit(const Call& call) {
  const Destination& destination = call.destination;
  if (call.is_public() && !call.caller.tunnel) {
    return Grant{.target = *destination.target, .route = destination.route};
  }
  const std::string_view token = call.token();
  if (token.empty() && destination.via == Via::host && !call.is_endpoint() &&
      !is_grpc(call.request)) {
    return check_session(call.request, call.site, destination, call.observed);
  }
  return check_access(token, destination, call.observed);
}

// Why waiting for the target is of no use.
std::optional<Refusal> check_state(const Grant& grant) {
  if (grant.route == nullptr) return not_found(grant.target);
  if (grant.route->state == Route::State::suspended) return suspended_cluster(*grant.route);
  if (grant.route->state == Route::State::unusable) return unusable_cluster(*grant.route);
  if (grant.route->state == Route::State::finished) return finished_job(*grant.route);
  return std::nullopt;
}

Decision open_tunnel(const Call& call, Grant grant) {
  if (call.caller.tunnel) {
    return Refusal{bad_request,
                   "This port is a tunnel already. Use it as it is, with `ray://` or `http://`, "
                   "or give the gateway's own URL."};
  }
  if (call.request.method != "GET" ||
      !http::lists_token(call.request.headers, "upgrade", "websocket")) {
    return Refusal{bad_request,
                   "The tunnel is a WebSocket, but the request came without `Upgrade: websocket`. "
                   "Have the proxy in front pass WebSockets to the gateway over HTTP/1.1."};
  }
  Tunnel tunnel{grant.target, std::string(call.token())};
  return OpenTunnel{std::move(grant), std::move(tunnel)};
}

Decision serve_endpoint(const Call& call, Grant grant) {
  const std::string_view name = call.path().substr(endpoint_prefix.size());
  const std::string& method = call.request.method;
  if (name == "tunnel") return open_tunnel(call, std::move(grant));
  if (auto refusal = check_state(grant)) return *std::move(refusal);
  if (name == "info" && method == "GET") return Describe{std::move(grant)};
  if (name == "dial-back" && method == "POST") {
    if (!call.observed.has_body) return NeedBody{};
    return DialBack{std::move(grant)};
  }
  return Refusal{bad_request,
                 "Under `/_rayway/` there are only `GET tunnel`, `GET info` and `POST dial-back`."};
}

std::expected<Service, Refusal> choose_service(const http::Request& request, const Grant& grant) {
  const Rpc rpc = rpc_of(request);
  if (grant.target.role == ray::Role::serve) {
    return rpc == Rpc::none ? Service::serve_http : Service::serve_grpc;
  }
  if (rpc == Rpc::none) return Service::dashboard;
  if (rpc == Rpc::ray_client) return Service::client;
  if (rpc == Rpc::other) return std::unexpected(not_a_ray_call(*grant.route));
  if (!grant.route->exposes_gcs) return std::unexpected(gcs_not_exposed(*grant.route));
  return Service::gcs;
}

// A service worker outlives the session and sees every later request to its origin, which on the
// own host or a tunnel's port may be for another tenant. Ray's dashboard has none.
bool installs_service_worker(const Call& call, Service service) {
  const bool allowed = service == Service::serve_http && call.destination.via == Via::host;
  return !allowed && !http::find_header(call.request.headers, "service-worker").empty();
}

Decision forward(const Call& call, Grant grant) {
  const http::Request& request = call.request;
  const bool serving = grant.route != nullptr && grant.route->state == Route::State::serving;
  if (!serving && call.is_public() && !call.caller.tunnel) return application_down();
  if (auto refusal = check_state(grant)) return *std::move(refusal);
  const auto service = choose_service(request, grant);
  if (!service) return service.error();
  if (installs_service_worker(call, *service)) {
    return Refusal{forbidden, "Service workers are allowed only on a Serve application's host."};
  }
  // Ray's pages have relative links.
  if (call.path().empty()) {
    return Answer{redirect(308, std::format("{}/{}", request.path(), call.path_and_query()))};
  }
  // Only a request that is let in wakes a cluster.
  if (!serving && !grant.route->asleep && is_top_level_get(request))
    return still_starting(*grant.route);
  const std::size_t prefix_size = call.destination.prefix_size;
  return Forward{.grant = std::move(grant),
                 .service = *service,
                 .via = call.destination.via,
                 .prefix_size = prefix_size,
                 .authority = std::string(prefix_size > 0 ? call.site.authority : "")};
}

}  // namespace

Decision decide(const http::Request& request, const Caller& caller, const Observed& observed) {
  const Site site = site_of(request, caller, observed.settings.domain);
  if (auto answer = screen(request, caller, site, observed.settings)) return *std::move(answer);
  if (!caller.tunnel) {
    if (auto answer = own_page(request, site, observed)) return *std::move(answer);
  }
  const auto destination = locate(request, caller, site, observed.routes);
  if (!destination) return destination.error();

  const Call call{request, caller, observed, site, *destination};
  // A client of ours has been given a host and a path, and a public application would get its
  // token.
  if (call.destination.via == Via::host && !call.is_endpoint() &&
      call.path().contains(endpoint_prefix)) {
    return Refusal{bad_request, "This host names a cluster already; give its URL without a path."};
  }
  if (auto answer = turn_browser_away(call)) return *std::move(answer);
  auto grant = admit(call);
  if (!grant) return std::move(grant).error();
  return call.is_endpoint() ? serve_endpoint(call, *std::move(grant))
                            : forward(call, *std::move(grant));
}

}  // namespace rayway::route
