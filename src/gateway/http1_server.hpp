#pragma once

#include <memory>
#include <optional>

#include "gateway/connection.hpp"
#include "gateway/lobby_charge.hpp"
#include "http/http1.hpp"

namespace rayway::gateway {

// HTTP/1.1 to a caller.
class Http1Server final : public Connection {
 public:
  Http1Server(io::Link& link, const BufferBudget& budget, base::Duration ping_interval,
              Accept accept, LobbyCharge& charge);
  ~Http1Server() override;

  void drain() override;
  [[nodiscard]] std::size_t legs() const override { return call_ ? 1 : 0; }

  // If a leg surrendered the link: what has been read from it since the request.
  std::optional<std::string> take_surrendered();

 private:
  class Call;

  void parse(std::string_view bytes);
  void on_head();
  void end_call();
  void next_request();
  void refuse(int status, std::string_view message);
  void record_footprint();

  [[nodiscard]] bool is_backed_up() const { return early_.size() > max_header_bytes; }

  void tick(base::Instant now) override;
  [[nodiscard]] bool is_urgent() const override { return true; }
  void on_bytes(std::string_view bytes) override;
  void on_writable() override;

  Accept accept_;
  LobbyCharge& charge_;
  // Absent between requests.
  std::optional<http::Parser<http::Request>> parser_;
  std::unique_ptr<Call> call_;
  // What followed the current request.
  std::string early_;
  // For the next head, or for the rest of a body that nobody wants.
  base::Instant deadline_;
  bool keep_alive_ = true;
  bool upgraded_ = false;
  bool surrendered_ = false;
};

}  // namespace rayway::gateway
