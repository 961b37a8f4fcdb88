#pragma once

#include <list>
#include <string>

#include "gateway/connection.hpp"
#include "gateway/lobby_charge.hpp"
#include "http/http2.hpp"

namespace rayway::gateway {

// To a caller if it has an `accept` and a `charge`, else to a head.
class Http2Connection final : public Connection, private http::Http2::Owner {
 public:
  Http2Connection(io::Link& link, const BufferBudget& budget, base::Duration ping_interval,
                  Accept accept = {}, LobbyCharge* charge = nullptr);
  ~Http2Connection() override;

  void drain() override;
  [[nodiscard]] bool takes_request() const override;
  Leg& open(const http::Request& head, bool last) override;
  [[nodiscard]] std::size_t legs() const override { return streams_.size(); }

 private:
  class Stream;

  Stream& add_stream();
  void check(const base::Result<>& step);
  void record_footprint();
  void feed_unread();
  [[nodiscard]] bool is_stranger() const { return charge_ != nullptr && charge_->is_stranger(); }

  void tick(base::Instant now) override;
  void ping() override;

  void on_bytes(std::string_view bytes) override;
  void on_writable() override;
  [[nodiscard]] std::size_t bytes_due() const override { return http2_.payload_ahead().bytes; }
  [[nodiscard]] std::size_t opaque_bytes_ahead() const override;
  void on_piped(io::ByteQueue& bytes) override;

  void on_request(std::int32_t id, http::Request head, bool last) override;
  void write(std::string_view bytes) override { link().output().append(bytes); }
  [[nodiscard]] bool has_room() const override;

  Accept accept_;
  LobbyCharge* charge_;
  http::Http2 http2_;
  std::list<Stream> streams_;
  // From a stranger. The link is paused until it has all been fed.
  std::string unread_;
  base::Instant last_busy_;
  bool used_since_tick_ = false;
  bool draining_ = false;
  // The session must not be used again.
  bool failed_ = false;
};

}  // namespace rayway::gateway
