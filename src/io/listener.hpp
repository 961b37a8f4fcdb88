#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.hpp"
#include "io/stream.hpp"
#include "io/task.hpp"

namespace rayway::io {

class Listener {
 public:
  // `address` is IP:PORT, localhost:PORT, or :PORT for every IPv4 and IPv6 address.
  static base::Result<Listener> open(std::string_view address);

  [[nodiscard]] std::uint16_t port() const;
  Task<base::Result<Stream>> accept();

 private:
  explicit Listener(Descriptor socket) : socket_(std::move(socket)) {}
  Descriptor socket_;
};

}  // namespace rayway::io
