#include "gateway/http1_server.hpp"

#include "gateway/http1_leg.hpp"
#include "io/system.hpp"

namespace rayway::gateway {
namespace {

// Many clients read no reply until they have sent their whole body.
constexpr auto discarding_time = std::chrono::seconds(30);

}  // namespace

class Http1Server::Call final : public Http1Leg {
 public:
  Call(Http1Server& server, const http::Request& head, bool old_version)
      : Http1Leg(server),
        wants_upgrade(http::is_upgrade(head.headers)),
        server_(server),
        head_only_(head.method == "HEAD"),
        old_version_(old_version) {}

  void respond(const http::Response& head, bool last) override {
    const bool bodiless = head_only_ || head.status == 204 || head.status == 304;
    const bool delimited = bodiless || !http::find_header(head.headers, "content-length").empty();
    server_.upgraded_ = head.status == 101;
    const bool open_ended = server_.upgraded_ || (!delimited && old_version_);
    if (open_ended) server_.keep_alive_ = false;
    const bool chunked = !delimited && !open_ended;
    const Body framing = chunked ? Body::chunked : Body::plain;
    start(http::to_http1(head, chunked, server_.keep_alive_), bodiless ? Body::none : framing);
    if (last) finish({});
  }

  void surrender() override {
    server_.surrendered_ = true;
    server_.link().pause(true);
  }

  const bool wants_upgrade;

 private:
  [[nodiscard]] bool is_backed_up() const override { return server_.is_backed_up(); }

  Http1Server& server_;
  bool head_only_;
  bool old_version_;
};

Http1Server::Http1Server(io::Link& link, const BufferBudget& budget, base::Duration ping_interval,
                         Accept accept, LobbyCharge& charge)
    : Connection(link, budget, ping_interval),
      accept_(std::move(accept)),
      charge_(charge),
      deadline_(io::now() + greeting_time) {}

Http1Server::~Http1Server() = default;

void Http1Server::drain() {
  keep_alive_ = false;
  if (!parser_) close();
}

std::optional<std::string> Http1Server::take_surrendered() {
  return surrendered_ && !call_ ? std::optional(std::move(early_)) : std::nullopt;
}

void Http1Server::on_bytes(std::string_view bytes) {
  if (upgraded_ && call_ && !surrendered_ && early_.empty()) return call_->deliver(bytes);
  if (!parser_ || !parser_->done()) {
    parse(bytes);
  } else {
    early_ += bytes;
    if (is_backed_up()) link().pause(true);
  }
  record_footprint();
}

void Http1Server::record_footprint() {
  std::size_t size = early_.size();
  if (parser_) {
    const http::Request& head = parser_->message();
    size += parser_->rest().size() + head.target.size() + head.method.size() +
            (head.headers.capacity() * sizeof(http::Header));
    for (const http::Header& header : head.headers)
      size += header.name.size() + header.value.size();
  }
  charge_.record(size);
}

void Http1Server::parse(std::string_view bytes) {
  if (!is_open()) return;
  if (!parser_) {
    deadline_ = io::now() + greeting_time;
    parser_.emplace(http::ParserOptions{.header_bytes = max_header_bytes,
                                        .on_head = [this] { on_head(); },
                                        .on_body =
                                            [this](std::string_view body) {
                                              if (call_) call_->deliver(body);
                                            }});
  }
  if (const auto fed = parser_->feed(bytes); !fed) {
    if (parser_->has_head()) return stop();
    return refuse(fed.error().status, fed.error().message);
  }
  if (!parser_->done()) return;
  early_ = parser_->rest();
  if (!call_) return next_request();
  if (is_backed_up()) link().pause(true);
  if (!call_->wants_upgrade) call_->listener().on_end({});
}

void Http1Server::on_head() {
  const http::Framing framing = parser_->framing();
  http::Request head = std::move(parser_->message());
  if (const auto sound = http::from_http1(head, framing); !sound) {
    return refuse(400, sound.error().message);
  }
  keep_alive_ = keep_alive_ && parser_->keep_alive() && !framing.old_version;
  if (http::lists_token(head.headers, "expect", "100-continue") && !framing.old_version) {
    link().output().append("HTTP/1.1 100 Continue\r\n\r\n");
    link().flush();
  }
  http::remove_header(head.headers, "expect");
  call_ = std::make_unique<Call>(*this, head, framing.old_version);
  accept_(*call_, std::move(head), parser_->done() && !call_->wants_upgrade);
}

void Http1Server::on_writable() {
  if (!call_) return;
  if (call_->write()) {
    end_call();
  } else if (upgraded_ && !early_.empty()) {
    call_->deliver(std::exchange(early_, {}));
  }
  record_footprint();
}

void Http1Server::end_call() {
  call_.reset();
  if (surrendered_) return stop();
  deadline_ = io::now() + discarding_time;
  link().pause(false);
  if (parser_->done()) next_request();
}

void Http1Server::next_request() {
  if (!keep_alive_) return close();
  parser_.reset();
  deadline_ = io::now() + caller_idle_time;
  if (!early_.empty()) parse(std::exchange(early_, {}));
}

void Http1Server::refuse(int status, std::string_view message) {
  const http::Response response{
      .status = status,
      .headers = {{"content-type", "text/plain; charset=utf-8"}, {"rayway-gateway", "1"}},
      .body = std::string(message) + "\n"};
  link().output().append(http::serialize(response, false));
  keep_alive_ = false;
  close();
}

void Http1Server::tick(base::Instant now) {
  if (!call_ && now >= deadline_) close();
}

}  // namespace rayway::gateway
