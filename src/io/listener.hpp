#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.hpp"
#include "io/stream.hpp"
#include "io/task.hpp"

namespace rayway::io {

class Listener {
 public:
  // `address` is IP:PORT, localhost:PORT, or :PORT for every IPv4 and IPv6 address.
  static base::Result<Listener> open(std::string_view address);

  Listener(Listener&&) noexcept;
  ~Listener();

  [[nodiscard]] std::uint16_t port() const;
  Task<base::Result<Stream>> accept();

 private:
  struct State;
  explicit Listener(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace rayway::io
