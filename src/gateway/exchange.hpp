#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "gateway/context.hpp"
#include "gateway/relay.hpp"

namespace rayway::gateway {

// One request, from the decision on it to its line in the access log.
class Exchange final : public Relay {
 public:
  using Outcome = io::Task<std::optional<route::Refusal>>;

  struct Hooks {
    // Each time that the request is held for a cluster that is starting.
    std::function<void(const route::Route&)> on_hold;
    // Once, before the request is changed or sent.
    std::function<Outcome(const route::Forward&)> vet;
    // The request's body stays held after its head is sent.
    bool keep_holding = false;
  };

  Exchange(Context& context, std::shared_ptr<Session> session, http::Request request);
  ~Exchange() override;

  void begin(Leg& leg, bool last);
  // Sends the request on if that takes no waiting.
  bool forward_at_once();
  // The task is cancelled if the caller goes.
  void run(io::Task<> task);

  // Decides, waits for the cluster, and sends the request on or answers it. A refusal is returned,
  // not sent.
  Outcome admit(Hooks hooks);
  // Admits the request, or sends its refusal.
  io::Task<> serve();

  void refuse(const route::Refusal& refusal);
  // The gateway's own reply.
  void answer(http::Response response, bool last = true);
  // For the access log, when a refusal is told some other way.
  void record(const route::Refusal& refusal) { refused_ = refusal.kind; }

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] const route::Caller& caller() const { return session_->caller; }
  [[nodiscard]] const http::Request& request() const { return request_; }
  // Null until the request has been sent on.
  [[nodiscard]] const route::Forward* forward() const { return forward_ ? &*forward_ : nullptr; }

 private:
  route::Decision decide(const route::Review* review = nullptr);
  io::Task<route::Decision> decide_fully();
  io::Task<bool> read_body();
  io::Task<> answer_own(route::Decision decision);
  void open_tunnel(route::OpenTunnel tunnel);
  Outcome hold(const route::Route& route, const Hooks& hooks);
  bool open(route::Forward& forward, bool keep_holding);
  void choose_proxy(const route::Forward& forward);
  io::Task<base::Result<>> connect(const route::Forward& forward);
  void grant(const route::Grant& granted);
  void visit(const route::Forward& forward);
  [[nodiscard]] std::optional<route::Refusal> check_waking(const route::Route& route) const;

  void on_response(http::Response head, bool last) override;
  void on_head_lost(std::string_view why) override;
  void on_caller_gone() override;

  Context& context_;
  std::shared_ptr<Session> session_;
  http::Request request_;
  io::TaskHandle task_;
  bool bodiless_ = false;
  bool has_body_ = false;
  // Until the request is sent on; from then it is in `forward_`.
  std::optional<route::Grant> grant_;
  std::optional<route::Forward> forward_;
  // Kept while it is dialled, or the proxies with idle connections would get more than their share.
  std::optional<route::Proxy> proxy_;
  Visits::Ticket visit_;
  std::optional<route::Refusal::Kind> refused_;
  base::Instant began_;
  std::optional<base::Instant> answered_;
};

}  // namespace rayway::gateway
