#include "client/head_line.hpp"

#include <format>

#include "base/text.hpp"
#include "io/system.hpp"
#include "kube/resource.hpp"

namespace rayway::client {
namespace {

constexpr std::size_t max_status_size = 4096;

// Its 404 for a pod that has gone must not pass for Ray's, nor its 403 for a wrong token.
base::Result<http::Response> without_own_replies(http::Response reply) {
  if (reply.ok() || reply.body.size() > max_status_size) return reply;
  const json::value body = base::parse_json(reply.body).value_or(nullptr);
  if (base::JsonView(body)["kind"].text() != "Status") return reply;
  const base::Error error = kube::read_status(body);
  return base::fail(
      base::ErrorKind::io,
      std::format("through the API server: {}{}", base::abbreviate(error.message, 400),
                  kube::is_forbidden(error) ? "; grant the operator pods/proxy" : ""));
}

}  // namespace

HeadLine::HeadLine(HeadRoute route, int port)
    : route_(std::move(route)),
      port_(port),
      direct_({.address = {route_.ip, static_cast<std::uint16_t>(port)}}, std::nullopt,
              std::nullopt) {}

io::Task<base::Result<http::Response>> HeadLine::send(http::Request request, base::Duration timeout,
                                                      std::size_t reply_bytes) {
  const io::SendOptions options{.deadline = io::now() + timeout, .body_bytes = reply_bytes};
  if (!route_.is_proxied()) co_return co_await direct_.send(request, options);

  request.target.insert(0, std::format("{}:{}/proxy", kube::pods.path(route_.proxied_pod), port_));
  // The API server takes Authorization for itself.
  for (http::Header& header : request.headers) {
    if (header.name == "Authorization") header.name = "X-Ray-Authorization";
  }
  auto reply = co_await route_.api->send_proxied(std::move(request), options.deadline, reply_bytes);
  co_return std::move(reply).and_then(without_own_replies);
}

}  // namespace rayway::client
