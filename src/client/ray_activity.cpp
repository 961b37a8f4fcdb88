#include "client/ray_activity.hpp"

#include "client/dashboard.hpp"
#include "ray/activity.hpp"

namespace rayway::client {
namespace {

constexpr base::Duration timeout = std::chrono::seconds(15);
// The list of jobs holds every job that has ever run.
constexpr std::size_t max_reply_size = 16UZ * 1024 * 1024;

}  // namespace

io::Task<ray::HeadAnswer> ask_activity(const HeadRoute& route, const ray::HeadQuestion& question,
                                       const std::string& token) {
  HeadLine dashboard(route, question.dashboard_port);
  ray::ActivitySurvey survey;
  while (const auto target = survey.next_target()) {
    const http::Request request{.target = std::string(*target),
                                .headers = dashboard_headers(token)};
    const auto reply = co_await dashboard.send(request, timeout, max_reply_size);
    const auto taken =
        read_json(reply).and_then([&](const json::value& tree) { return survey.take(tree); });
    if (!taken) {
      co_return ray::HeadAnswer{
          .silence = std::string(request.path()) + ": " + taken.error().message,
          .denied = is_denial(taken.error().status)};
    }
  }
  co_return ray::HeadAnswer{.details = survey.activity().to_json()};
}

}  // namespace rayway::client
