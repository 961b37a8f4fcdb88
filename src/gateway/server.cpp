#include "gateway/server.hpp"

#include "gateway/http1_server.hpp"
#include "gateway/http2_connection.hpp"
#include "gateway/inspection.hpp"
#include "gateway/ray_client.hpp"
#include "http/hop.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "io/websocket.hpp"
#include "route/gcs_guard.hpp"

namespace rayway::gateway {
namespace {

using namespace std::chrono_literals;

constexpr char tls_handshake = 0x16;
constexpr base::Duration accept_retry_delay = 100ms;
constexpr base::Duration access_check_interval = 15s;
constexpr int max_seats_tried = 64;

// Reads until the HTTP version is clear.
struct Greeting final : io::Link::Reader {
  void on_bytes(std::string_view bytes) override {
    received += bytes;
    changed.notify();
  }
  void on_writable() override {}
  void on_closed(const std::optional<base::Error>& /*error*/) override {
    closed = true;
    changed.notify();
  }

  [[nodiscard]] bool is_http2() const { return received.starts_with(http::http2_preface); }
  [[nodiscard]] bool is_clear() const {
    return is_http2() || !http::http2_preface.starts_with(received);
  }

  std::string received;
  io::Signal changed;
  bool closed = false;
};

void dispatch(Exchange& exchange) {
  const http::Request& request = exchange.request();
  const auto call = exchange.caller().http2 ? ray::wire::client_call(request.path()) : std::nullopt;
  if (call && call != ray::wire::ClientCall::other) {
    exchange.run(serve_ray_client(exchange, *call));
  } else if (!call && route::is_guarded_gcs_call(request.path())) {
    exchange.run(serve_guarded_gcs_call(exchange));
  } else if (!exchange.caller().http2 && http::is_upgrade(request.headers)) {
    exchange.run(serve_websocket(exchange));
  } else if (!exchange.forward_at_once()) {
    exchange.run(exchange.serve());
  }
}

}  // namespace

io::Task<> Server::accept(io::Listener listener) {
  bool failing = false;
  while (!co_await io::cancelled()) {
    auto stream = co_await listener.accept();
    if (!stream) {
      if (stream.error().kind == base::ErrorKind::cancelled) break;
      if (!std::exchange(failing, true)) io::log::warn(stream.error().message);
      make_room();
      co_await io::sleep(accept_retry_delay);
      continue;
    }
    failing = false;
    if (seats_.size() >= max_connections_ && !make_room()) {
      ++turned_away_;
      continue;
    }
    const auto seat = seats_.emplace(seats_.end(), std::make_shared<Session>());
    seat->session->caller.address = stream->peer().host;
    seat->session->task = tasks_.spawn(serve(std::move(*stream), seat));
  }
}

// Connections with no granted request in flight go first, so a flood cannot push out real work.
bool Server::make_room() {
  for (int tried = 0; tried < max_seats_tried && !seats_.empty(); ++tried) {
    seats_.splice(seats_.end(), seats_, seats_.begin());
    const Session& oldest = *seats_.back().session;
    if (oldest.busy > 0) continue;
    oldest.task.cancel();
    ++turned_away_;
    return true;
  }
  return false;
}

io::Task<> Server::drain(base::Instant deadline) {
  draining_ = true;
  for (const Seat& seat : seats_) {
    if (seat.connection != nullptr) seat.connection->drain();
  }
  while (!seats_.empty() && io::now() < deadline) co_await vacated_.wait_until(deadline);
  tasks_.cancel();
  co_await tasks_.join();
}

io::Task<> Server::serve(io::Stream stream, std::list<Seat>::iterator seat) {
  if (auto link = co_await secure(std::move(stream), seat->session->caller)) {
    if (auto received = co_await speak_http(*link, *seat)) {
      co_await serve_tunnel(std::move(link), std::move(*received), *seat);
    }
  }
  seats_.erase(seat);
  if (seats_.empty()) vacated_.notify();
}

io::Task<std::unique_ptr<io::Link>> Server::secure(io::Stream stream, route::Caller& caller) {
  const base::Instant deadline = io::now() + greeting_time;
  const auto first = co_await stream.peek(deadline);
  if (!first) co_return nullptr;
  // Without a certificate the handshake gets HTTP's 400, which TLS clients report as such.
  caller.tls = *first == tls_handshake && tls_;
  if (caller.tls) {
    if (const auto shaken = co_await stream.start_tls(tls_->new_session(), deadline); !shaken) {
      io::log::debug(shaken.error().message, {{"from", caller.address}});
      co_return nullptr;
    }
  }
  co_return std::move(stream).into_link();
}

// If the connection becomes a tunnel, returns the bytes that followed the handshake.
io::Task<std::optional<std::string>> Server::speak_http(io::Link& link, Seat& seat) {
  const base::Instant deadline = io::now() + greeting_time;
  Greeting greeting;
  link.attach(greeting);
  while (!greeting.is_clear() && !greeting.closed) {
    if (!co_await greeting.changed.wait_until(deadline) || io::now() >= deadline)
      co_return std::nullopt;
  }
  if (greeting.closed) co_return std::nullopt;
  const Accept accept = [this, session = seat.session](Leg& leg, http::Request head, bool last) {
    const auto exchange = std::make_shared<Exchange>(context_, session, std::move(head));
    exchange->begin(leg, last);
    dispatch(*exchange);
  };
  seat.session->caller.http2 = greeting.is_http2();
  LobbyCharge charge(context_.lobby, seat.session->busy,
                     [session = seat.session] { session->task.cancel(); });
  if (greeting.is_http2()) {
    Http2Connection connection(link, context_.budget, context_.ping_interval, accept, &charge);
    co_await converse(connection, std::move(greeting.received), seat);
    co_return std::nullopt;
  }
  Http1Server connection(link, context_.budget, context_.ping_interval, accept, charge);
  co_await converse(connection, std::move(greeting.received), seat);
  co_return connection.take_surrendered();
}

io::Task<> Server::converse(Connection& connection, std::string received, Seat& seat) {
  seat.connection = &connection;
  connection.take(std::exchange(received, {}));
  if (draining_) connection.drain();
  co_await connection.run();
  seat.connection = nullptr;
}

io::Task<> Server::serve_tunnel(std::unique_ptr<io::Link> link, std::string received, Seat& seat) {
  const Session& outer = *seat.session;
  seat.session = std::make_shared<Session>(
      route::Caller{outer.caller.address, outer.caller.tls, false, outer.opened}, outer.task);
  link =
      io::make_websocket_link(std::move(link), http::websocket::Side::server, std::move(received));
  ++tunnels_;
  const io::TaskHandle watch = context_.tasks.spawn(watch_access(seat.session));
  co_await speak_http(*link, seat);
  link.reset();
  watch.cancel();
  --tunnels_;
}

io::Task<> Server::watch_access(std::shared_ptr<Session> session) {
  const route::Tunnel& tunnel = *session->caller.tunnel;
  while (co_await io::sleep(access_check_interval)) {
    auto verdict = route::still_admits(tunnel, context_.observe(nullptr));
    if (const auto* const question = std::get_if<route::NeedReview>(&verdict)) {
      const route::Review* const known = context_.reviewer->recall(*question);
      route::Review review = known != nullptr ? *known : route::Review();
      if (known == nullptr)
        review = co_await context_.reviewer->ask(*question, session->caller.address);
      verdict = route::still_admits(tunnel, context_.observe(&review));
    }
    if (!std::get<bool>(verdict)) co_return session->task.cancel();
  }
}

}  // namespace rayway::gateway
