#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.hpp"
#include "http/message.hpp"

namespace rayway::http {

inline constexpr std::string_view http2_preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

// One HTTP/2 connection, without its socket. Bodies never pass through it: it is told how much is
// waiting, and says when to write it. A request's authority is its "host" header.
class Http2 {
 public:
  enum class Side : std::uint8_t { client, server };
  enum class Reset : std::uint8_t { none = 0, internal = 2, refused = 7, cancel = 8 };

  struct Limits {
    std::uint32_t streams = 1000;
    std::uint32_t header_bytes = 64 * 1024;
    // What a stream may send before its window is widened.
    std::uint32_t window = 65'535;
  };

  // Must live until its `on_close`, or as long as the connection.
  class Stream {
   public:
    struct Pending {
      std::size_t bytes = 0;
      // Set once nothing will follow those bytes; may point at no headers.
      const Headers* trailers = nullptr;
    };

    // NOLINTNEXTLINE(performance-unnecessary-value-param): overriders keep it.
    virtual void on_response(Response /*head*/, bool /*last*/) {}
    virtual void on_data(std::string_view bytes) = 0;
    // Not called when the head was the last.
    virtual void on_end(Headers trailers) = 0;
    virtual void on_close(Reset reset) = 0;
    [[nodiscard]] virtual Pending pending() const = 0;
    // Writes that many of the pending bytes where `Owner::write` does.
    virtual void write_body(std::size_t count) = 0;

   protected:
    ~Stream() = default;
  };

  class Owner {
   public:
    // Must `adopt` or `reset` the stream.
    // NOLINTNEXTLINE(performance-unnecessary-value-param): overriders keep it.
    virtual void on_request(std::int32_t /*id*/, Request /*head*/, bool /*last*/) {}
    virtual void write(std::string_view bytes) = 0;
    [[nodiscard]] virtual bool has_room() const = 0;

   protected:
    ~Owner() = default;
  };

  Http2(Side side, Owner& owner, Limits limits);
  ~Http2();

  base::Result<> feed(std::string_view bytes);
  // Writes what is due, while there is room.
  base::Result<> produce();

  // The rest of the DATA frame being read, if it may bypass `feed`.
  struct Payload {
    Stream* stream = nullptr;
    std::size_t bytes = 0;
  };
  [[nodiscard]] Payload payload_ahead() const;
  // Stands in for feeding that many bytes of it, which the stream has been given another way.
  base::Result<> skip_payload(std::size_t count);

  // Returns the stream's id. Only while `takes_requests`.
  std::int32_t request(const Request& head, bool last, Stream& stream);
  void adopt(std::int32_t id, Stream& stream);
  void respond(std::int32_t id, const Response& head, bool last);
  // The stream has more pending.
  void resume(std::int32_t id);
  // How much the peer may still send on a stream, and leave to send more.
  [[nodiscard]] std::size_t window(std::int32_t id) const;
  void widen_window(std::int32_t id, std::size_t count);
  void reset(std::int32_t id, Reset reset);

  void ping();
  // Tells the client to open its next streams elsewhere; those already on their way are served.
  void announce_shutdown();
  // No more streams are taken, and the connection ends with the last.
  void go_away();

  [[nodiscard]] bool takes_requests(std::size_t open_streams) const;
  [[nodiscard]] std::size_t peer_frame_size() const;
  // The memory that it has taken since it was made: streams, and frames half read or not yet sent.
  [[nodiscard]] std::size_t footprint() const;
  [[nodiscard]] bool wants_to_write() const;
  [[nodiscard]] bool finished() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::http
