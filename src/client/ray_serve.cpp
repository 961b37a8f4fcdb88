#include "client/ray_serve.hpp"

#include "client/dashboard.hpp"
#include "ray/names.hpp"
#include "ray/networking.hpp"

namespace rayway::client {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view applications_path = "/api/serve/applications/";
constexpr base::Duration health_timeout = 2s;
// The first call makes the dashboard connect to Ray, and the first config starts Serve.
constexpr base::Duration report_timeout = 15s;
constexpr base::Duration deploy_timeout = 60s;
constexpr std::size_t max_health_size = 4096;
// The report lists every replica.
constexpr std::size_t max_report_size = 32UZ * 1024 * 1024;

io::Task<base::Result<>> ask_dashboard(const HeadRoute& route, const ray::ServeQuestion& question,
                                       const std::string& token, ray::ServeAnswer& answer) {
  HeadLine dashboard(route, question.dashboard_port);
  const http::Request request{.target = std::string(applications_path),
                              .headers = dashboard_headers(token)};
  if (!question.config.empty()) {
    http::Request deploy = request;
    deploy.method = "PUT";
    deploy.body = ray::serve_config_for(question.ip, question.config);
    const auto reply = co_await dashboard.send(std::move(deploy), deploy_timeout, max_report_size);
    if (!reply) co_return std::unexpected(reply.error());
    const std::string words = ray::shorten_serve_message(reply->body);
    answer.config_taken = reply->ok();
    if (reply->status == 400) {
      answer.refusal = words.empty() ? "HTTP status 400" : words;
    } else if (!reply->ok()) {
      base::Error error = unexpected_status(*reply).error();
      if (!is_denial(reply->status)) error.message += ": " + words;
      co_return std::unexpected(error);
    }
  }
  const auto details =
      read_object(co_await dashboard.send(request, report_timeout, max_report_size));
  if (!details) co_return std::unexpected(details.error());
  answer.report = ray::ServeReport::read(*details);
  co_return base::Result<>();
}

io::Task<bool> is_proxy_healthy(const HeadRoute& route, int port) {
  HeadLine proxy(route, port);
  const http::Request request{.target = std::string(ray::serve_health_path)};
  const auto reply = co_await proxy.send(request, health_timeout, max_health_size);
  co_return reply.has_value() && reply->ok();
}

}  // namespace

io::Task<ray::ServeAnswer> ask_head(HeadRoute route, ray::ServeQuestion question,
                                    std::string token) {
  ray::ServeAnswer answer;
  if (const auto asked = co_await ask_dashboard(route, question, token, answer); !asked) {
    answer.silence = asked.error().message;
    answer.denied = is_denial(asked.error().status);
  }
  if (question.proxy_port != 0) {
    answer.proxy_healthy = co_await is_proxy_healthy(route, question.proxy_port);
  }
  co_return answer;
}

}  // namespace rayway::client
