#include "http/http2.hpp"

#include <malloc.h>
#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace rayway::http {
namespace {

// Large frames let a relay move a payload with few system calls.
constexpr std::size_t max_frame_size = 1024UZ * 1024;
constexpr std::size_t default_frame_size = 16UZ * 1024;
// Only streams have windows that bind, so one that stalls holds up no other.
constexpr std::int32_t connection_window = 1 << 30;
// Above nghttp2's defaults, since a proxy in front puts many users on one connection.
constexpr std::uint64_t misstep_burst = 10'000;
constexpr std::uint64_t missteps_per_second = 1000;
// RFC 9113, 6.5.2.
constexpr std::size_t header_overhead = 32;

// nghttp2 hands on a pointer to a payload without reading it, so these pages are never touched.
std::array<char, max_frame_size> stand_in_payload;

std::string_view text_of(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

bool ends_stream(const nghttp2_frame* frame) {
  const bool has_flag = frame->hd.type == NGHTTP2_DATA || frame->hd.type == NGHTTP2_HEADERS;
  return has_flag && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

std::unexpected<base::Error> failure(nghttp2_ssize code) {
  return base::fail(base::ErrorKind::io,
                    std::string("HTTP/2 failed: ") + nghttp2_strerror(static_cast<int>(code)));
}

using Field = std::pair<std::string_view, std::string_view>;

// Borrows the text, which nghttp2 copies when it is submitted, and is valid until the next call.
std::span<const nghttp2_nv> to_fields(std::initializer_list<Field> pseudo, const Headers& headers) {
  static std::vector<nghttp2_nv> fields;
  const auto add = [](std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
      return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    fields.emplace_back(bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE);
  };
  fields.clear();
  for (const auto& [name, value] : pseudo) add(name, value);
  for (const Header& header : headers) {
    if (header.name != std::string_view("host")) add(header.name, header.value);
  }
  return fields;
}

// nghttp2 queues frames without a limit, and tells only how many there are.
nghttp2_mem counting_allocator(std::size_t& total) {
  static constexpr auto add = [](void* memory, void* count) {
    *static_cast<std::size_t*>(count) += malloc_usable_size(memory);
    return memory;
  };
  static constexpr auto subtract = [](void* memory, void* count) {
    *static_cast<std::size_t*>(count) -= malloc_usable_size(memory);
    return memory;
  };
  return {&total, [](std::size_t size, void* count) { return add(std::malloc(size), count); },
          [](void* memory, void* count) { std::free(subtract(memory, count)); },
          [](std::size_t items, std::size_t size, void* count) {
            return add(std::calloc(items, size), count);
          },
          [](void* memory, std::size_t size, void* count) {
            return add(std::realloc(subtract(memory, count), size), count);
          }};
}

}  // namespace

struct Http2::State {
  // The header block being read; those of two streams never interleave.
  struct Block {
    Request request;
    int status = 0;
    std::size_t bytes = 0;
  };

  static State& of(void* user) { return *static_cast<State*>(user); }

  [[nodiscard]] Stream* find(std::int32_t id) const {
    return static_cast<Stream*>(nghttp2_session_get_stream_user_data(session, id));
  }

  void add_field(std::string_view name, std::string_view value) {
    block.bytes += name.size() + value.size() + header_overhead;
    if (block.bytes > limits.header_bytes) return;
    Headers& headers = block.request.headers;
    if (!name.starts_with(':')) {
      // :authority comes first, and outranks Host (RFC 9113, 8.3.1).
      if (name == "host" && !find_header(headers, name).empty()) return;
      headers.emplace_back(std::string(name), std::string(value));
    } else if (name == ":path") {
      block.request.target = value;
    } else if (name == ":method") {
      block.request.method = value;
    } else if (name == ":authority") {
      headers.emplace_back("host", std::string(value));
    } else if (name == ":status") {
      block.status = base::parse_number<int>(value).value_or(0);
    }
  }

  void end_block(const nghttp2_frame* frame) {
    const std::int32_t id = frame->hd.stream_id;
    const bool last = ends_stream(frame);
    const bool too_large = block.bytes > limits.header_bytes;
    if (frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
      if (too_large) return respond(id, {.status = 431}, true);
      return owner.on_request(id, std::move(block.request), last);
    }
    Stream* const stream = find(id);
    if (stream == nullptr || block.status / 100 == 1) return;
    if (too_large) {
      nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_ENHANCE_YOUR_CALM);
    } else if (block.status == 0) {
      stream->on_end(std::move(block.request.headers));
    } else {
      stream->on_response({.status = block.status, .headers = std::move(block.request.headers)},
                          last);
    }
  }

  void respond(std::int32_t id, const Response& head, bool last) const {
    const std::string status = std::to_string(head.status);
    const auto fields = to_fields({{":status", status}}, head.headers);
    const nghttp2_data_provider2 body{{.ptr = find(id)}, read_body};
    nghttp2_submit_response2(session, id, fields.data(), fields.size(), last ? nullptr : &body);
  }

  static int on_begin_frame(nghttp2_session*, const nghttp2_frame_hd* header, void* user) {
    State& self = of(user);
    const bool plain = header->type == NGHTTP2_DATA && (header->flags & NGHTTP2_FLAG_PADDED) == 0;
    self.payload_id = header->stream_id;
    self.payload_left = plain ? header->length : 0;
    self.payload_wanted = false;
    return 0;
  }

  static int on_begin_headers(nghttp2_session*, const nghttp2_frame*, void* user) {
    Block& next = of(user).block;
    next = {};
    next.request.target.clear();
    next.request.headers.reserve(12);
    return 0;
  }

  static int on_header(nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name,
                       std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                       std::uint8_t, void* user) {
    of(user).add_field(text_of(name, name_size), text_of(value, value_size));
    return 0;
  }

  static int on_frame(nghttp2_session*, const nghttp2_frame* frame, void* user) {
    State& self = of(user);
    if (frame->hd.type == NGHTTP2_HEADERS) {
      self.end_block(frame);
      self.block = {};
    } else if (ends_stream(frame)) {
      if (Stream* const stream = self.find(frame->hd.stream_id)) stream->on_end({});
    }
    return 0;
  }

  static int on_data(nghttp2_session* session, std::uint8_t, std::int32_t id,
                     const std::uint8_t* bytes, std::size_t size, void* user) {
    State& self = of(user);
    nghttp2_session_consume_connection(session, size);
    self.payload_left -= std::min(self.payload_left, size);
    self.payload_wanted = true;
    const std::string_view data = text_of(bytes, size);
    Stream* const stream = self.find(id);
    if (stream != nullptr && data.data() != stand_in_payload.data()) stream->on_data(data);
    return 0;
  }

  static int on_close(nghttp2_session*, std::int32_t id, std::uint32_t code, void* user) {
    const bool known = code == NGHTTP2_NO_ERROR || code == NGHTTP2_REFUSED_STREAM;
    if (Stream* const stream = of(user).find(id)) {
      stream->on_close(known ? static_cast<Reset>(code) : Reset::internal);
    }
    return 0;
  }

  // A complete response needs no more of its request (RFC 9113, 8.1).
  static int on_sent(nghttp2_session* session, const nghttp2_frame* frame, void* user) {
    const std::int32_t id = frame->hd.stream_id;
    if (of(user).side == Side::server && ends_stream(frame) &&
        nghttp2_session_get_stream_remote_close(session, id) == 0) {
      nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_NO_ERROR);
    }
    return 0;
  }

  static nghttp2_ssize choose_frame_size(nghttp2_session*, std::uint8_t, std::int32_t id,
                                         std::int32_t, std::int32_t, std::uint32_t, void* user) {
    // nghttp2 keeps a buffer of the largest size that it was given.
    const bool bulk = of(user).find(id)->pending().bytes > default_frame_size;
    return bulk ? max_frame_size : default_frame_size;
  }

  static nghttp2_ssize read_body(nghttp2_session* session, std::int32_t id, std::uint8_t*,
                                 std::size_t room, std::uint32_t* flags,
                                 nghttp2_data_source* source, void*) {
    const Stream::Pending pending = static_cast<Stream*>(source->ptr)->pending();
    if (pending.bytes == 0 && pending.trailers == nullptr) return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (pending.trailers != nullptr && pending.bytes <= room) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
      if (!pending.trailers->empty()) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        const auto fields = to_fields({}, *pending.trailers);
        nghttp2_submit_trailer(session, id, fields.data(), fields.size());
      }
    }
    return static_cast<nghttp2_ssize>(std::min(pending.bytes, room));
  }

  static int send_body(nghttp2_session*, nghttp2_frame*, const std::uint8_t* header,
                       std::size_t size, nghttp2_data_source* source, void* user) {
    Owner& target = of(user).owner;
    target.write(text_of(header, 9));
    static_cast<Stream*>(source->ptr)->write_body(size);
    return target.has_room() ? 0 : NGHTTP2_ERR_PAUSE;
  }

  static const nghttp2_session_callbacks* callbacks() {
    static const auto* const all = [] {
      nghttp2_session_callbacks* made = nullptr;
      if (nghttp2_session_callbacks_new(&made) != 0) throw std::bad_alloc();
      nghttp2_session_callbacks_set_on_begin_frame_callback(made, on_begin_frame);
      nghttp2_session_callbacks_set_on_begin_headers_callback(made, on_begin_headers);
      nghttp2_session_callbacks_set_on_header_callback(made, on_header);
      nghttp2_session_callbacks_set_on_frame_recv_callback(made, on_frame);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(made, on_data);
      nghttp2_session_callbacks_set_on_stream_close_callback(made, on_close);
      nghttp2_session_callbacks_set_on_frame_send_callback(made, on_sent);
      nghttp2_session_callbacks_set_data_source_read_length_callback2(made, choose_frame_size);
      nghttp2_session_callbacks_set_send_data_callback(made, send_body);
      return made;
    }();
    return all;
  }

  static const nghttp2_option* options() {
    static const auto* const all = [] {
      nghttp2_option* made = nullptr;
      if (nghttp2_option_new(&made) != 0) throw std::bad_alloc();
      nghttp2_option_set_no_auto_window_update(made, 1);
      nghttp2_option_set_max_send_header_block_length(made, 256UZ * 1024);
      nghttp2_option_set_stream_reset_rate_limit(made, misstep_burst, missteps_per_second);
      nghttp2_option_set_glitch_rate_limit(made, misstep_burst, missteps_per_second);
      return made;
    }();
    return all;
  }

  Side side;
  Owner& owner;
  Limits limits;
  nghttp2_session* session = nullptr;
  Block block;
  std::size_t allocated = 0;
  std::size_t allocated_at_first = 0;
  std::int32_t payload_id = 0;
  std::size_t payload_left = 0;
  // nghttp2 reports nothing of a frame that it ignores, so `payload_left` is right only after this.
  bool payload_wanted = false;
};

Http2::Http2(Side side, Owner& owner, Limits limits)
    : state_(std::make_unique<State>(side, owner, limits)) {
  const auto make =
      side == Side::client ? nghttp2_session_client_new3 : nghttp2_session_server_new3;
  nghttp2_mem allocator = counting_allocator(state_->allocated);
  if (make(&state_->session, State::callbacks(), state_.get(), State::options(), &allocator) != 0) {
    throw std::bad_alloc();
  }
  state_->allocated_at_first = state_->allocated;
  const std::array<nghttp2_settings_entry, 5> settings{{
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, limits.streams},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, limits.header_bytes},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, limits.window},
      {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, max_frame_size},
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
  }};
  nghttp2_submit_settings(state_->session, 0, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(state_->session, 0, 0, connection_window);
}

Http2::~Http2() { nghttp2_session_del(state_->session); }

base::Result<> Http2::feed(std::string_view bytes) {
  const nghttp2_ssize used = nghttp2_session_mem_recv2(
      state_->session, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (used < 0) return failure(used);
  return {};
}

base::Result<> Http2::produce() {
  while (state_->owner.has_room()) {
    const std::uint8_t* bytes = nullptr;
    const nghttp2_ssize size = nghttp2_session_mem_send2(state_->session, &bytes);
    if (size < 0) return failure(size);
    if (size == 0) break;
    state_->owner.write(text_of(bytes, static_cast<std::size_t>(size)));
  }
  return {};
}

Http2::Payload Http2::payload_ahead() const {
  if (state_->payload_left == 0 || !state_->payload_wanted) return {};
  // Bytes past the window must go through `feed`, which refuses them before anyone takes them.
  const std::int32_t id = state_->payload_id;
  return {state_->find(id), std::min(state_->payload_left, window(id))};
}

base::Result<> Http2::skip_payload(std::size_t count) {
  return feed({stand_in_payload.data(), count});
}

std::int32_t Http2::request(const Request& head, bool last, Stream& stream) {
  // gRPC servers take this scheme under TLS too.
  const auto fields = to_fields({{":method", head.method},
                                 {":scheme", "http"},
                                 {":authority", find_header(head.headers, "host")},
                                 {":path", head.target}},
                                head.headers);
  const nghttp2_data_provider2 body{{.ptr = &stream}, State::read_body};
  return nghttp2_submit_request2(state_->session, nullptr, fields.data(), fields.size(),
                                 last ? nullptr : &body, &stream);
}

void Http2::adopt(std::int32_t id, Stream& stream) {
  nghttp2_session_set_stream_user_data(state_->session, id, &stream);
}

void Http2::respond(std::int32_t id, const Response& head, bool last) {
  state_->respond(id, head, last);
}

void Http2::resume(std::int32_t id) { nghttp2_session_resume_data(state_->session, id); }

std::size_t Http2::window(std::int32_t id) const {
  return std::max(0, nghttp2_session_get_stream_local_window_size(state_->session, id));
}

void Http2::widen_window(std::int32_t id, std::size_t count) {
  nghttp2_submit_window_update(state_->session, 0, id, static_cast<std::int32_t>(count));
}

void Http2::reset(std::int32_t id, Reset reset) {
  nghttp2_submit_rst_stream(state_->session, 0, id, std::to_underlying(reset));
}

void Http2::ping() { nghttp2_submit_ping(state_->session, 0, nullptr); }

void Http2::announce_shutdown() { nghttp2_submit_shutdown_notice(state_->session); }

void Http2::go_away() {
  nghttp2_submit_goaway(state_->session, 0,
                        nghttp2_session_get_last_proc_stream_id(state_->session), NGHTTP2_NO_ERROR,
                        nullptr, 0);
}

bool Http2::takes_requests(std::size_t open_streams) const {
  const std::uint32_t allowed =
      nghttp2_session_get_remote_settings(state_->session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  return open_streams < std::min(allowed, state_->limits.streams) &&
         nghttp2_session_check_request_allowed(state_->session) != 0;
}

std::size_t Http2::peer_frame_size() const {
  return nghttp2_session_get_remote_settings(state_->session, NGHTTP2_SETTINGS_MAX_FRAME_SIZE);
}

std::size_t Http2::footprint() const {
  const State::Block& block = state_->block;
  return state_->allocated - std::min(state_->allocated, state_->allocated_at_first) +
         std::min<std::size_t>(block.bytes, state_->limits.header_bytes) +
         (block.request.headers.capacity() * sizeof(Header));
}

bool Http2::wants_to_write() const { return nghttp2_session_want_write(state_->session) != 0; }

bool Http2::finished() const {
  return nghttp2_session_want_read(state_->session) == 0 && !wants_to_write();
}

}  // namespace rayway::http
