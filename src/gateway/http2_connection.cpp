#include "gateway/http2_connection.hpp"

#include <limits>

#include "base/text.hpp"
#include "http/hop.hpp"
#include "io/system.hpp"

namespace rayway::gateway {
namespace {

using namespace std::chrono_literals;
using http::Http2;

// Smaller frames would each cost two system calls, which is more than the copy saved.
constexpr std::size_t min_piped_frame_size = 128UZ * 1024;
// Longer than a round trip, so that requests sent before the notice arrived are still served.
constexpr base::Duration shutdown_notice_time = 1s;
// Beside the heads of open streams. The frames of a stream that was reset stay queued for as long
// as the peer reads nothing. Half of it is the buffer that nghttp2 keeps after a large frame.
constexpr std::size_t max_footprint = 2UZ * 1024 * 1024;
// What stays of a request until its reset has been sent.
constexpr std::size_t stream_size = 2UZ * 1024;
// How much is read from a stranger, and written to it, before other connections get their turn.
// One read of the socket can hold ten thousand requests.
constexpr std::size_t strangers_turn = 4UZ * 1024;

}  // namespace

class Http2Connection::Stream final : public Leg, public Http2::Stream {
 public:
  explicit Stream(Http2Connection& connection) : connection_(connection) {}

  void respond(const http::Response& head, bool last) override {
    connection_.http2_.respond(id, head, last);
    connection_.link().flush();
  }

  void consumed(std::size_t count) override {
    unconsumed_ -= count;
    passed_ += count;
    if (received_all_) return;
    // A stream earns a wide window by using its narrow one.
    const std::size_t goal = passed_ < BufferBudget::narrow_window / 2
                                 ? BufferBudget::narrow_window
                                 : connection_.budget().window();
    const std::size_t allowed = connection_.http2_.window(id) + unconsumed_;
    if (allowed > goal / 2) return;
    connection_.http2_.widen_window(id, goal - allowed);
    connection_.link().flush();
  }

  [[nodiscard]] bool takes_pipes() const override {
    return connection_.link().takes_pipes() &&
           connection_.http2_.peer_frame_size() >= min_piped_frame_size;
  }

  // Bytes past the declared length must go through nghttp2, which refuses them. An HTTP/1.1 head
  // would read them as another request.
  [[nodiscard]] std::uint64_t room_for_pipes() const {
    return listener().takes_pipes() ? length - std::min(length, passed_ + unconsumed_) : 0;
  }

  void on_piped(io::ByteQueue& bytes) {
    unconsumed_ += bytes.size();
    listener().on_piped(bytes);
  }

  std::int32_t id = 0;
  std::uint64_t length = std::numeric_limits<std::uint64_t>::max();
  std::list<Stream>::iterator place;

 private:
  void wake() override {
    if (std::exchange(deferred_, false)) connection_.http2_.resume(id);
    connection_.link().flush();
  }

  void reset() override {
    aborted_ = true;
    connection_.http2_.reset(id,
                             connection_.accept_ ? Http2::Reset::internal : Http2::Reset::cancel);
    connection_.link().flush();
  }

  void on_response(http::Response head, bool last) override {
    listener().on_response(std::move(head), last);
  }

  void on_data(std::string_view bytes) override {
    unconsumed_ += bytes.size();
    listener().on_data(bytes);
  }

  void on_end(http::Headers last) override {
    received_all_ = true;
    listener().on_end(std::move(last));
  }

  void on_close(Http2::Reset reset) override {
    part_with(reset == Http2::Reset::refused ? "it refused the stream" : "it reset the stream");
    connection_.streams_.erase(place);
  }

  [[nodiscard]] Pending pending() const override {
    const bool complete = trailers() && !aborted_;
    deferred_ = queued() == 0 && !complete;
    return {queued(), complete ? &*trailers() : nullptr};
  }

  void write_body(std::size_t count) override {
    body().move_to(connection_.link().output(), count);
    listener().on_sent();
  }

  Http2Connection& connection_;
  std::size_t unconsumed_ = 0;
  std::uint64_t passed_ = 0;
  // It has said that nothing is pending, so it will not be asked again unless it resumes.
  mutable bool deferred_ = false;
  bool received_all_ = false;
  bool aborted_ = false;
};

Http2Connection::Http2Connection(io::Link& link, const BufferBudget& budget,
                                 base::Duration ping_interval, Accept accept, LobbyCharge* charge)
    : Connection(link, budget, ping_interval),
      accept_(std::move(accept)),
      charge_(charge),
      http2_(accept_ ? Http2::Side::server : Http2::Side::client, *this,
             {.header_bytes = max_header_bytes, .window = BufferBudget::narrow_window}),
      last_busy_(io::now()) {}

Http2Connection::~Http2Connection() = default;

void Http2Connection::drain() {
  if (std::exchange(draining_, true) || !is_open()) return;
  http2_.announce_shutdown();
  link().flush();
  tick_within(shutdown_notice_time);
}

bool Http2Connection::takes_request() const {
  return is_open() && http2_.takes_requests(streams_.size());
}

Leg& Http2Connection::open(const http::Request& head, bool last) {
  Stream& stream = add_stream();
  stream.id = http2_.request(head, last, stream);
  link().flush();
  return stream;
}

Http2Connection::Stream& Http2Connection::add_stream() {
  used_since_tick_ = true;
  const auto place = streams_.emplace(streams_.end(), *this);
  place->place = place;
  return *place;
}

void Http2Connection::on_request(std::int32_t id, http::Request head, bool last) {
  if (!http::from_http2(head)) return http2_.respond(id, {.status = 400}, true);
  Stream& stream = add_stream();
  stream.id = id;
  if (const auto length = http::find_header(head.headers, "content-length"); !length.empty()) {
    stream.length = base::parse_number<std::uint64_t>(length).value_or(0);
  }
  http2_.adopt(id, stream);
  accept_(stream, std::move(head), last);
}

void Http2Connection::tick(base::Instant now) {
  if (std::exchange(used_since_tick_, false) || !streams_.empty()) last_busy_ = now;
  const bool idle = now - last_busy_ >= caller_idle_time;
  if (!idle && !draining_) return;
  http2_.go_away();
  link().flush();
  if (idle) close();
}

// gRPC servers end a connection whose client pings too often; TCP's keep-alive watches those.
void Http2Connection::ping() {
  Connection::ping();
  if (!accept_ || streams_.empty()) return;
  http2_.ping();
  link().flush();
}

void Http2Connection::on_bytes(std::string_view bytes) {
  if (!is_open()) return;
  if (is_stranger() || !unread_.empty()) {
    // It goes on only as its replies leave.
    unread_ += bytes;
    link().pause(true);
    link().flush();
    return record_footprint();
  }
  check(http2_.feed(bytes));
  if (http2_.wants_to_write()) link().flush();
}

void Http2Connection::feed_unread() {
  const std::string piece = unread_.substr(0, is_stranger() ? strangers_turn : unread_.size());
  unread_.erase(0, piece.size());
  check(http2_.feed(piece));
  if (!unread_.empty()) return link().flush();
  unread_.shrink_to_fit();
  link().pause(false);
}

void Http2Connection::on_writable() {
  if (is_open() && !unread_.empty()) feed_unread();
  if (failed_) return;
  check(http2_.produce());
  // The link asks again by itself only after `output_goal`.
  if (!failed_ && !has_room() && link().output().size() < io::Link::output_goal) link().flush();
}

bool Http2Connection::has_room() const {
  return link().output().size() < (is_stranger() ? strangers_turn : io::Link::output_goal);
}

void Http2Connection::record_footprint() {
  const std::size_t size = http2_.footprint();
  if (size > max_footprint + (streams_.size() * max_header_bytes)) stop();
  if (charge_ == nullptr) return;
  charge_->record(size + unread_.capacity() + (streams_.size() * stream_size));
}

std::size_t Http2Connection::opaque_bytes_ahead() const {
  const auto [stream, bytes] = http2_.payload_ahead();
  if (!is_open() || stream == nullptr) return 0;
  return std::min<std::uint64_t>(bytes, static_cast<Stream*>(stream)->room_for_pipes());
}

void Http2Connection::on_piped(io::ByteQueue& bytes) {
  const std::size_t size = bytes.size();
  static_cast<Stream*>(http2_.payload_ahead().stream)->on_piped(bytes);
  check(http2_.skip_payload(size));
  if (http2_.wants_to_write()) link().flush();
}

void Http2Connection::check(const base::Result<>& step) {
  failed_ = !step;
  if (failed_) return stop();
  if (!http2_.finished()) return record_footprint();
  // nghttp2 says no more of the streams on a connection that it has given up.
  streams_.clear();
  failed_ = true;
  close();
}

}  // namespace rayway::gateway
