#include "client/running_versions.hpp"

#include <format>

#include "base/text.hpp"
#include "client/head_token.hpp"
#include "client/ray_head.hpp"
#include "io/system.hpp"
#include "kube/injection.hpp"
#include "kube/resource.hpp"
#include "ray/head_access.hpp"

namespace rayway::client {
namespace {

using base::JsonView;

constexpr std::chrono::seconds patience{2};

// The flag may be anywhere in a shell line.
int dashboard_port(JsonView container) {
  const std::string line =
      base::to_text(container["command"].value()) + base::to_text(container["args"].value());
  const std::string flag = std::format("--{}", ray::dashboard_port.param);
  const std::size_t at = line.rfind(flag);
  if (at == std::string::npos) return ray::dashboard_port.fallback;
  const std::string_view rest =
      base::trim(std::string_view(line).substr(at + flag.size()), "= \",");
  return base::parse_number<std::uint16_t>(rest.substr(0, rest.find_first_not_of("0123456789")))
      .value_or(ray::dashboard_port.fallback);
}

base::Result<http::Response> check_reply(base::Result<http::Response> reply) {
  if (!reply) return base::fail(reply.error().kind, "its dashboard does not answer");
  // The head's own refusal is no Status.
  if (kube::read_failure(reply->status, reply->body).reason == "Forbidden") {
    return base::invalid("you may not get pods/proxy");
  }
  return reply;
}

}  // namespace

io::Task<base::Result<http::Response>> ask_dashboard(Api& api, kube::Key head_pod,
                                                     std::string target) {
  const base::Instant deadline = io::now() + patience;
  const std::string pod_path = kube::pods.path(head_pod);
  const auto pod = co_await api.send_urgently("GET", pod_path, "", deadline);
  if (!pod) co_return base::fail(pod.error().kind, "its pod cannot be read");
  const JsonView spec = JsonView(*pod)["spec"];
  const auto token =
      co_await head_token(api, head_pod.ns, ray::HeadAccess::of_pod(*pod).token, deadline);
  if (!token) co_return std::unexpected(token.error());

  // The API server takes Authorization for itself.
  http::Headers headers;
  if (!token->empty()) headers.emplace_back("X-Ray-Authorization", "Bearer " + *token);
  const std::string path =
      std::format("{}:{}/proxy{}", pod_path, dashboard_port(kube::first_container(spec)), target);
  co_return check_reply(co_await api.get_proxied(path, std::move(headers), deadline));
}

io::Task<base::Result<ray::Runtime>> running_versions(Api& api, kube::Key head_pod) {
  const auto reply = co_await ask_dashboard(api, std::move(head_pod), std::string(runtime_path));
  if (!reply) co_return std::unexpected(reply.error());
  co_return read_dashboard_runtime(*reply).transform_error(
      [](const base::Error& error) { return error.within("its dashboard"); });
}

}  // namespace rayway::client
