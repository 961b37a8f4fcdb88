#include "client/api.hpp"

#include <boost/json/monotonic_resource.hpp>

#include "client/credentials.hpp"
#include "http/proxy.hpp"
#include "io/system.hpp"
#include "kube/throttle.hpp"

namespace rayway::client {
namespace {

constexpr int max_attempts = 10;
constexpr std::size_t max_reply_bytes = 256UZ * 1024 * 1024;
constexpr std::size_t max_proxied_bytes = 64UZ * 1024;

using Outcome = base::Result<http::Response>;

base::Result<std::string> body_of(Outcome outcome) {
  if (!outcome) return std::unexpected(outcome.error());
  if (outcome->ok()) return std::move(outcome->body);
  return std::unexpected(kube::read_failure(outcome->status, outcome->body));
}

base::Result<json::value> tree_of(Outcome outcome) {
  const auto body = body_of(std::move(outcome));
  if (!body) return std::unexpected(body.error());
  auto tree = base::parse_json(
      *body, json::make_shared_resource<json::monotonic_resource>(body->size() * 3));
  if (!tree) return base::fail(base::ErrorKind::io, "the API's reply is " + tree.error().message);
  return tree;
}

base::Result<std::optional<http::Url>> choose_proxy(const kube::Connection& connection,
                                                    const http::Url& server) {
  if (connection.proxy_url.empty()) return io::proxy_from_environment(server);
  auto proxy = http::parse_proxy_url(connection.proxy_url);
  if (!proxy) return std::unexpected(proxy.error().within("proxy-url"));
  return std::move(*proxy);
}

}  // namespace

struct Api::State {
  State(kube::Connection connection, http::Url url, std::optional<http::Url> proxy,
        ApiOptions chosen)
      : options(std::move(chosen)),
        server(std::move(url)),
        headers{{"User-Agent", options.user_agent}, {"Accept", "application/json, */*"}},
        credentials(connection, server, std::move(proxy)),
        admission(options.max_in_flight) {
    for (auto& [name, value] : connection.impersonation) headers.emplace_back(name, value);
    if (options.qps > 0) rate.emplace(options.qps, options.burst);
  }

  [[nodiscard]] http::Request request(std::string method, const std::string& path,
                                      std::string body = {}) const {
    http::Request made{.method = std::move(method),
                       .target = server.target + path,
                       .headers = headers,
                       .body = std::move(body)};
    if (!made.body.empty()) {
      made.headers.emplace_back("Content-Type", made.method == "PATCH"
                                                    ? "application/merge-patch+json"
                                                    : "application/json");
    }
    return made;
  }

  io::Task<Outcome> send_as(const Identity& identity, http::Request& request,
                            const io::SendOptions& sending) {
    // As in kubectl, a token never travels in the clear.
    const bool with_token = !identity.token.empty() && server.tls;
    if (with_token) request.headers.emplace_back("Authorization", "Bearer " + identity.token);
    Outcome outcome = co_await identity.http->send(request, sending);
    if (with_token) request.headers.pop_back();
    if (!outcome && outcome.error().kind == base::ErrorKind::cancelled) co_return outcome;
    ++counts[{request.method, outcome ? std::to_string(outcome->status) : "<error>"}];
    if (!outcome) co_return std::unexpected(outcome.error().within("API server " + server.text()));
    co_return outcome;
  }

  // One attempt, and another if a 401 leads to new credentials.
  io::Task<Outcome> send(http::Request& request, io::SendOptions sending) {
    sending.body_bytes = max_reply_bytes;
    // The other writes give the same result twice, or fail on their preconditions.
    sending.repeatable = request.method != "POST";
    const auto identity = co_await credentials.current();
    if (!identity) co_return std::unexpected(identity.error());
    Outcome outcome = co_await send_as(*identity, request, sending);
    if (!outcome || outcome->status != 401) co_return outcome;
    credentials.rejected(*identity);
    const auto renewed = co_await credentials.current();
    if (!renewed) co_return std::unexpected(renewed.error());
    if (*renewed == *identity) co_return outcome;
    co_return co_await send_as(*renewed, request, sending);
  }

  // A request keeps its place while it waits to try again, so that overload slows every sender.
  io::Task<Outcome> send_in_turn(http::Request request) {
    const auto permit = co_await admission.acquire();
    bool running = permit != nullptr;
    for (int attempt = 1; running; ++attempt) {
      if (rate) {
        if (!co_await io::sleep_until(rate->reserve(io::now()))) break;
      }
      io::SendOptions sending{.deadline = io::now() + options.timeout};
      if (request.method != "GET") sending.may_send = may_write;
      Outcome outcome = co_await send(request, std::move(sending));
      if (!outcome || attempt == max_attempts) co_return outcome;
      const auto delay =
          kube::retry_delay(outcome->status, http::find_header(outcome->headers, "Retry-After"));
      if (!delay) co_return outcome;
      running = co_await io::sleep(*delay);
    }
    co_return base::fail(base::ErrorKind::cancelled, "cancelled");
  }

  Reply call(std::string method, std::string path, std::string body) {
    co_return tree_of(co_await send_in_turn(request(std::move(method), path, std::move(body))));
  }

  ApiOptions options;
  http::Url server;
  http::Headers headers;
  Credentials credentials;
  io::Semaphore admission;
  std::optional<kube::TokenBucket> rate;
  std::function<bool()> may_write;
  RequestCounts counts;
};

base::Result<Api> Api::open(kube::Connection connection, ApiOptions options) {
  auto server = http::parse_url(connection.server);
  if (!server) return std::unexpected(server.error().within("the cluster's server"));
  auto proxy = choose_proxy(connection, *server);
  if (!proxy) return std::unexpected(proxy.error());
  auto state = std::make_unique<State>(std::move(connection), std::move(*server), std::move(*proxy),
                                       std::move(options));
  if (const auto loaded = state->credentials.load(); !loaded) {
    return std::unexpected(loaded.error().within("credentials for " + state->server.text()));
  }
  return Api(std::move(state));
}

Api::Api(std::unique_ptr<State> state) : state_(std::move(state)) {}
Api::Api(Api&&) noexcept = default;
Api::~Api() = default;

Api::Reply Api::get(std::string path) { return state_->call("GET", std::move(path), {}); }

Api::Reply Api::create(std::string path, std::string body) {
  return state_->call("POST", std::move(path), std::move(body));
}

Api::Reply Api::replace(std::string path, std::string body) {
  return state_->call("PUT", std::move(path), std::move(body));
}

Api::Reply Api::merge_patch(std::string path, std::string body) {
  return state_->call("PATCH", std::move(path), std::move(body));
}

Api::Reply Api::remove(std::string path, std::string body) {
  return state_->call("DELETE", std::move(path), std::move(body));
}

io::Task<base::Result<std::string>> Api::get_text(std::string path) {
  co_return body_of(co_await state_->send_in_turn(state_->request("GET", path)));
}

Api::Reply Api::send_urgently(std::string method, std::string path, std::string body,
                              base::Instant deadline) {
  http::Request request = state_->request(std::move(method), path, std::move(body));
  co_return tree_of(co_await state_->send(request, {.deadline = deadline}));
}

io::Task<base::Result<>> Api::watch(std::string path, base::Instant deadline,
                                    std::function<bool(std::string_view)> on_data) {
  http::Request request = state_->request("GET", path);
  io::SendOptions sending{.deadline = deadline, .on_body = std::move(on_data)};
  const auto body = body_of(co_await state_->send(request, std::move(sending)));
  if (!body) co_return std::unexpected(body.error());
  co_return base::Result<>();
}

io::Task<Outcome> Api::get_proxied(std::string path, http::Headers headers,
                                   base::Instant deadline) {
  return send_proxied({.target = std::move(path), .headers = std::move(headers)}, deadline,
                      max_proxied_bytes);
}

io::Task<Outcome> Api::send_proxied(http::Request request, base::Instant deadline,
                                    std::size_t reply_bytes) {
  const auto identity = co_await state_->credentials.current();
  if (!identity) co_return std::unexpected(identity.error());
  request.target.insert(0, state_->server.target);
  request.headers.append_range(state_->headers);
  io::SendOptions sending{
      .deadline = deadline, .body_bytes = reply_bytes, .repeatable = request.method == "GET"};
  if (!sending.repeatable) sending.may_send = state_->may_write;
  co_return co_await state_->send_as(*identity, request, sending);
}

void Api::set_write_guard(std::function<bool()> may_write) {
  state_->may_write = std::move(may_write);
}

const RequestCounts& Api::request_counts() const { return state_->counts; }

std::string Api::host() const { return state_->server.address.text(); }

}  // namespace rayway::client
