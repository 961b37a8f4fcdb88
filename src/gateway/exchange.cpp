#include "gateway/exchange.hpp"

#include "base/text.hpp"
#include "http/websocket.hpp"
#include "io/system.hpp"
#include "route/access.hpp"
#include "route/balancing.hpp"

namespace rayway::gateway {
namespace {

using namespace std::chrono_literals;
using route::Refusal;
using route::Service;
using State = route::Route::State;

// Proxies give up on a silent HTTP request after a minute, and would hide our message.
constexpr base::Duration http_hold_time = 50s;
constexpr base::Duration hold_check_interval = 15s;
constexpr std::size_t max_held_for_cluster = 2000;
// Kubernetes takes about this long to report a head that has died.
constexpr base::Duration redial_time = 2s;
// Each proxy on a dead node takes a timeout to rule out.
constexpr base::Duration silent_proxies_time = 10s;
constexpr base::Duration redial_interval = 100ms;
constexpr std::size_t max_own_body_size = 32UZ * 1024;
constexpr std::size_t usual_head_size = 8UZ * 1024;
// About what a request takes beside its head: its task, its stream and a queued reply.
constexpr std::size_t exchange_size = 8UZ * 1024;

std::string_view name_of(Service service) {
  static constexpr std::array<std::string_view, 5> names{"client", "dashboard", "gcs", "serve-http",
                                                         "serve-grpc"};
  return names.at(std::to_underlying(service));
}

// HTTP/2 can spell 64 KiB of headers in a few bytes.
std::size_t footprint(const http::Request& request) {
  std::size_t size = exchange_size + request.target.size();
  for (const http::Header& header : request.headers) {
    size += sizeof header + header.name.size() + header.value.size();
  }
  return size;
}

base::Duration patience_with(const route::Route& route, const base::Error& failure) {
  if (failure.kind == base::ErrorKind::io) return redial_time;
  if (!route.balances()) return 0s;
  return failure.kind == base::ErrorKind::timeout ? silent_proxies_time : redial_time;
}

io::Task<> keep_alive_during(std::shared_ptr<Relay> relay, io::Task<> task) {
  co_await std::move(task);
  relay.reset();
}

}  // namespace

Exchange::Exchange(Context& context, std::shared_ptr<Session> session, http::Request request)
    : Relay(context.budget),
      context_(context),
      session_(std::move(session)),
      request_(std::move(request)),
      began_(io::now()) {
  context_.telemetry.begin();
}

Exchange::~Exchange() {
  const route::Grant* const granted = forward_ ? &forward_->grant : grant_ ? &*grant_ : nullptr;
  if (granted != nullptr) --session_->busy;
  const std::string_view ending = was_completed() ? "complete" : "cut";
  context_.telemetry.end({.address = caller().address,
                          .method = request_.method,
                          .path = request_.path(),
                          .target = granted != nullptr ? &granted->target : nullptr,
                          .user = granted != nullptr ? std::string_view(granted->user) : "",
                          .service = forward_ ? name_of(forward_->service) : "gateway",
                          .outcome = refused_ ? to_string(*refused_) : ending,
                          .status = status(),
                          .tunnelled = caller().tunnel.has_value(),
                          .bytes_in = flow(Part::request).bytes,
                          .bytes_out = flow(Part::response).bytes,
                          .began = began_,
                          .answered = answered_});
}

void Exchange::begin(Leg& leg, bool last) {
  bodiless_ = last;
  attach_caller(leg, last);
}

void Exchange::run(io::Task<> task) {
  charge_to(context_.lobby, footprint(request_));
  task_ = context_.tasks.spawn(keep_alive_during(shared_from_this(), std::move(task)));
}

bool Exchange::forward_at_once() {
  route::Decision decision = decide();
  auto* const forward = std::get_if<route::Forward>(&decision);
  return forward != nullptr && forward->grant.route->state == State::serving &&
         open(*forward, false);
}

route::Decision Exchange::decide(const route::Review* review) {
  route::Decision decision = route::decide(request_, caller(), context_.observe(review, has_body_));
  const auto* const question = std::get_if<route::NeedReview>(&decision);
  if (question == nullptr) return decision;
  const route::Review* const known = context_.reviewer->recall(*question);
  return known != nullptr ? decide(known) : decision;
}

io::Task<route::Decision> Exchange::decide_fully() {
  std::optional<route::Review> review;
  while (true) {
    route::Decision decision = decide(review ? &*review : nullptr);
    if (const auto* const question = std::get_if<route::NeedReview>(&decision)) {
      review = co_await context_.reviewer->ask(*question, caller().address);
    } else if (!std::holds_alternative<route::NeedBody>(decision)) {
      co_return decision;
    } else if (!co_await read_body()) {
      co_return Refusal{Refusal::Kind::bad_request,
                        "The request's body is over 32 KiB, or did not arrive within 10 s."};
    }
  }
}

io::Task<bool> Exchange::read_body() {
  const base::Instant deadline = io::now() + greeting_time;
  Flow& body = flow(Part::request);
  while (body.held.size() <= max_own_body_size) {
    if (!co_await more(Part::request, deadline)) break;
  }
  has_body_ = body.ended() && body.held.size() <= max_own_body_size;
  request_.body = std::exchange(body.held, {});
  co_return has_body_;
}

io::Task<> Exchange::serve() {
  if (const auto refusal = co_await admit({})) refuse(*refusal);
}

Exchange::Outcome Exchange::admit(Hooks hooks) {
  std::optional<base::Instant> first_failure;
  while (!co_await io::cancelled() && caller_waits()) {
    route::Decision decision = co_await decide_fully();
    if (auto* const refusal = std::get_if<Refusal>(&decision)) {
      if (refusal->kind != Refusal::Kind::no_access || !caller().tunnel) co_return *refusal;
      // Ray would give up its session if it were told; it comes back with a fresh token if cut off.
      record(*refusal);
      session_->task.cancel();
      break;
    }
    auto* const forward = std::get_if<route::Forward>(&decision);
    if (forward == nullptr) {
      co_await answer_own(std::move(decision));
      break;
    }
    grant(forward->grant);
    visit(*forward);
    const route::RouteRef route = forward->grant.route;
    if (route->state != State::serving) {
      if (auto refusal = co_await hold(*route, hooks)) co_return refusal;
      first_failure.reset();
    } else if (hooks.vet) {
      const auto vet = std::exchange(hooks.vet, {});
      if (auto refusal = co_await vet(*forward)) co_return refusal;
    } else if (!caller_waits() || open(*forward, hooks.keep_holding)) {
      break;
    } else if (const auto dialled = co_await connect(*forward); !dialled) {
      // Nothing has been sent, so another try, or another proxy, is safe.
      if (!first_failure) first_failure = io::now();
      if (io::now() >= *first_failure + patience_with(*route, dialled.error())) {
        co_return route::unreachable(*route, forward->service, dialled.error().message);
      }
      co_await context_.routes.changed(route->object(), io::now() + redial_interval);
    }
  }
  co_return std::nullopt;
}

Exchange::Outcome Exchange::hold(const route::Route& route, const Hooks& hooks) {
  if (auto refusal = check_waking(route)) co_return refusal;
  const base::Duration limit = context_.hold_timeout;
  const base::Instant until =
      began_ + (route::is_grpc(request_) ? limit : std::min(limit, http_hold_time));
  if (io::now() >= until || route::is_browser_navigation(request_) ||
      context_.routes.waiting_for(route.object()) >= max_held_for_cluster) {
    co_return route::still_starting(route);
  }
  if (hooks.on_hold) hooks.on_hold(route);
  co_await context_.routes.changed(route.object(),
                                   std::min(until, io::now() + hold_check_interval));
  co_return std::nullopt;
}

bool Exchange::open(route::Forward& forward, bool keep_holding) {
  choose_proxy(forward);
  Connection* const connection = context_.pool.find(*forward.grant.route, forward.service, proxy_);
  if (connection == nullptr) return false;
  route::prepare(request_, forward, caller());
  attach_head(connection->open(request_, bodiless_));
  if (!grant_) {
    ++session_->busy;
    visit(forward);
  }
  // Anyone can send these, so large ones count against the limit for as long as they are kept.
  if (forward.grant.route->public_serve && footprint(request_) > usual_head_size) {
    charge_to(context_.budget, footprint(request_));
  }
  forward_ = std::move(forward);
  if (!keep_holding) release(Part::request);
  return true;
}

void Exchange::choose_proxy(const route::Forward& forward) {
  const route::Route& route = *forward.grant.route;
  if (proxy_ && route::offers(route, *proxy_)) return;
  proxy_.reset();
  if (!route.balances()) return;
  const route::Proxy* const chosen = route::choose_proxy(
      route, [&](const route::Proxy& proxy) { return context_.pool.load(proxy, forward.service); },
      context_.dice());
  if (chosen != nullptr) proxy_ = *chosen;
}

io::Task<base::Result<>> Exchange::connect(const route::Forward& forward) {
  if (forward.grant.route->balances() && !proxy_) co_return base::invalid("none is ready");
  auto dialled = co_await context_.pool.connect(forward.grant.route, forward.service, proxy_);
  if (!dialled) proxy_.reset();
  co_return dialled;
}

void Exchange::grant(const route::Grant& granted) {
  if (!grant_) {
    ++session_->busy;
    charge_to(context_.budget, 0);
  }
  grant_ = granted;
}

// Strangers neither wake a cluster nor keep it awake.
void Exchange::visit(const route::Forward& forward) {
  const route::Grant& granted = forward.grant;
  if (!caller().tunnel && route::is_public(granted.target, granted.route.get())) return;
  visit_ = context_.visits.begin(*granted.route);
}

std::optional<Refusal> Exchange::check_waking(const route::Route& route) const {
  if (!route.asleep || context_.visits.fault.empty()) return std::nullopt;
  return route::cannot_wake(route, context_.visits.fault);
}

io::Task<> Exchange::answer_own(route::Decision decision) {
  if (auto* const own = std::get_if<route::Answer>(&decision)) {
    answer(std::move(own->response));
  } else if (auto* const tunnel = std::get_if<route::OpenTunnel>(&decision)) {
    open_tunnel(std::move(*tunnel));
  } else if (const auto* const info = std::get_if<route::Describe>(&decision)) {
    grant(info->grant);
    visit_ = context_.visits.begin(*grant_->route);
    if (const auto refusal = check_waking(*grant_->route)) co_return refuse(*refusal);
    ray::Target target = grant_->target;
    if (grant_->route && grant_->route->balances()) target.role = ray::Role::service;
    std::string url = route::dashboard_url(request_, caller(), context_.settings, target);
    answer(co_await context_.heads.describe(request_, *grant_, std::move(url)));
  } else {
    grant(std::get<route::DialBack>(decision).grant);
    answer(co_await context_.dial_backs.answer(request_, *grant_));
  }
}

void Exchange::open_tunnel(route::OpenTunnel tunnel) {
  auto accepted = http::websocket::accept(request_);
  if (!accepted) return refuse({Refusal::Kind::bad_request, accepted.error().message});
  if (!caller_waits()) return;
  grant(tunnel.grant);
  session_->opened = std::move(tunnel.tunnel);
  surrender_caller();
  answer(std::move(*accepted));
}

void Exchange::refuse(const Refusal& refusal) {
  record(refusal);
  if (has_responded() && !route::is_grpc(request_)) return abort();
  answer(route::render(refusal, request_));
}

void Exchange::answer(http::Response response, bool last) {
  // HTTP/2 allows no other case.
  for (http::Header& header : response.headers) header.name = base::to_lower(header.name);
  http::set_header(response.headers, "rayway-gateway", "1");
  std::string body = std::exchange(response.body, {});
  if (last && response.status != 101 && !route::is_grpc(request_)) {
    http::set_header(response.headers, "content-length", std::to_string(body.size()));
  }
  if (request_.method == "HEAD") body.clear();
  respond(std::move(response), last && body.empty());
  if (body.empty()) return;
  inject(Part::response, body);
  if (last) finish({});
}

void Exchange::on_response(http::Response head, bool last) {
  answered_ = io::now();
  route::prepare(head, *forward_);
  respond(std::move(head), last);
}

void Exchange::on_caller_gone() {
  task_.cancel();
  // Its stream lasts until the reset has been sent, which a caller that does not read puts off.
  if (!grant_ && !forward_) request_.headers = http::Headers();
}

void Exchange::on_head_lost(std::string_view why) {
  refuse(route::unreachable(*forward_->grant.route, forward_->service, why));
}

}  // namespace rayway::gateway
