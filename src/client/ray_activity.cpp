#include "client/ray_activity.hpp"

#include "client/dashboard.hpp"
#include "io/http_client.hpp"
#include "io/system.hpp"
#include "ray/activity.hpp"

namespace rayway::client {
namespace {

constexpr base::Duration timeout = std::chrono::seconds(15);
// The list of jobs holds every job that has ever run.
constexpr std::size_t max_reply_size = 32UZ * 1024 * 1024;

}  // namespace

io::Task<ray::HeadAnswer> ask_activity(const ray::HeadQuestion& question,
                                       const std::string& token) {
  io::HttpClient dashboard(
      {.address = {question.ip, static_cast<std::uint16_t>(question.dashboard_port)}}, std::nullopt,
      std::nullopt);
  ray::ActivitySurvey survey;
  while (const auto target = survey.next_target()) {
    const http::Request request{.target = std::string(*target),
                                .headers = dashboard_headers(token)};
    const io::SendOptions options{.deadline = io::now() + timeout, .body_bytes = max_reply_size};
    const auto reply = co_await dashboard.send(request, options);
    const auto taken = reply.and_then([&](const http::Response& response) -> base::Result<> {
      if (!response.ok()) return unexpected_status(response);
      return survey.take(base::parse_json(response.body).value_or(nullptr));
    });
    if (!taken) {
      co_return ray::HeadAnswer{
          .silence = std::string(request.path()) + ": " + taken.error().message,
          .denied = is_denial(taken.error().status)};
    }
  }
  co_return ray::HeadAnswer{.details = survey.activity().to_json()};
}

}  // namespace rayway::client
