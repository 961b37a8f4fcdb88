#include "client/ray_jobs.hpp"

#include "base/text.hpp"
#include "client/dashboard.hpp"
#include "io/http_client.hpp"
#include "io/system.hpp"
#include "ray/job/status.hpp"

namespace rayway::client {
namespace {

using namespace std::chrono_literals;
using Kind = ray::Question::Kind;
using Reply = base::Result<http::Response>;

constexpr base::Duration usual_timeout = 5s;
// The first submission makes the head's agent connect to Ray.
constexpr base::Duration submit_timeout = 30s;
// A job's details repeat its submission.
constexpr std::size_t max_reply_size = 4UZ * 1024 * 1024;
constexpr std::size_t max_kept_size = 64UZ * 1024;
constexpr std::size_t max_session_size = 200;

class Conversation {
 public:
  Conversation(const HeadRoute& route, const ray::Question& question, const std::string& token)
      : question_(question),
        address_{question.ip, static_cast<std::uint16_t>(question.port)},
        job_path_("/api/jobs/" + http::percent_encode(question.job_id)),
        headers_(dashboard_headers(token)) {
    if (route.is_proxied()) proxied_.emplace(route, question.port);
  }

  io::Task<base::Result<>> hold(ray::Answer& answer) {
    if (!proxied_) {
      auto stream = co_await io::Stream::connect(address_, io::now() + usual_timeout);
      if (!stream) co_return std::unexpected(stream.error());
      stream_.emplace(std::move(*stream));
    }
    auto step = co_await read_session(answer);
    if (!step || answer.session != question_.session.value_or(answer.session)) co_return step;
    step = co_await read_job(answer);
    if (!step) co_return step;
    if (question_.kind == Kind::submit && !answer.job) co_return co_await submit(answer);
    if (question_.kind == Kind::stop && answer.job) co_return co_await stop(answer);
    if (question_.kind == Kind::read_log && answer.job) co_await read_log(answer);
    co_return step;
  }

 private:
  io::Task<Reply> send(http::Request request, base::Duration timeout = usual_timeout,
                       std::function<void(std::string_view)> on_body = {}) {
    request.headers = headers_;
    if (proxied_) {
      Reply reply = co_await proxied_->send(std::move(request), timeout, max_reply_size);
      if (reply && on_body) on_body(reply->body);
      co_return reply;
    }
    http::Parser<http::Response> parser(
        {.body_bytes = max_reply_size, .on_body = std::move(on_body)});
    const auto done = co_await io::ask(*stream_, std::move(request), address_.text(), parser,
                                       io::now() + timeout);
    if (!done) co_return std::unexpected(done.error());
    co_return std::move(parser.message());
  }

  io::Task<base::Result<>> read_session(ray::Answer& answer) {
    const auto version = read_object(co_await send({.target = "/api/version"}));
    if (!version) co_return std::unexpected(version.error());
    answer.session = base::JsonView(*version)["session_name"].text();
    if (answer.session.size() > max_session_size) co_return base::invalid("its reply is not Ray's");
    co_return base::Result<>();
  }

  io::Task<base::Result<>> read_job(ray::Answer& answer) {
    const Reply reply = co_await send({.target = job_path_});
    if (reply && reply->status == 404) co_return base::Result<>();
    const auto details = read_object(reply);
    if (!details) co_return std::unexpected(details.error());
    answer.job = ray::JobReport::read(*details);
    if (!answer.job) co_return base::invalid("it gives the job a state that Ray does not have");
    co_return base::Result<>();
  }

  // Whatever the reply says, an earlier request may have got through meanwhile.
  io::Task<base::Result<>> submit(ray::Answer& answer) {
    const Reply reply = co_await send(
        {.method = "POST", .target = "/api/jobs/", .body = question_.submission}, submit_timeout);
    if (!reply) co_return std::unexpected(reply.error());
    const auto step = co_await read_job(answer);
    if (!step || answer.job) co_return step;
    if (reply->status != 400) co_return unexpected_status(*reply);
    answer.refusal = "HTTP status 400\n" + base::abbreviate(reply->body, max_kept_size);
    co_return base::Result<>();
  }

  io::Task<base::Result<>> stop(ray::Answer& answer) {
    if (ray::ray_state::is_final(answer.job->state)) co_return base::Result<>();
    const auto reply =
        read_object(co_await send({.method = "POST", .target = job_path_ + "/stop"}));
    if (!reply) co_return std::unexpected(reply.error());
    answer.stopping = base::JsonView(*reply)["stopped"].is_true();
    co_return base::Result<>();
  }

  // The Jobs API would send the whole log, however long.
  io::Task<> read_log(ray::Answer& answer) {
    const auto keep_end = [&](std::string_view piece) {
      answer.log += piece;
      answer.log.erase(0, answer.log.size() - std::min(answer.log.size(), max_kept_size));
    };
    const Reply reply =
        co_await send({.target = "/api/v0/logs/file?lines=200&format=text&submission_id=" +
                                 http::percent_encode(question_.job_id)},
                      usual_timeout, keep_end);
    if (!reply || !reply->ok()) answer.log.clear();
  }

  std::optional<io::Stream> stream_;
  std::optional<HeadLine> proxied_;
  const ray::Question& question_;
  http::Address address_;
  std::string job_path_;
  http::Headers headers_;
};

}  // namespace

io::Task<ray::Answer> ask_head(HeadRoute route, ray::Question question, std::string token) {
  ray::Answer answer;
  Conversation conversation(route, question, token);
  const auto held = co_await conversation.hold(answer);
  if (!held)
    co_return ray::Answer{.silence = held.error().message,
                          .denied = is_denial(held.error().status)};
  co_return answer;
}

}  // namespace rayway::client
