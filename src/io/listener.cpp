#include "io/listener.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "io/resolver.hpp"
#include "io/system.hpp"

namespace rayway::io {
namespace {

base::Result<Descriptor> listen_on(const std::string& host, std::uint16_t port) {
  boost::system::error_code error;
  const Endpoint endpoint(boost::asio::ip::make_address(host, error), port);
  if (error) return base::invalid("the host must be an IP address or localhost, or be left out");
  const int number =
      ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (number < 0) return system_failure("socket", errno);
  Descriptor socket(number);
  const int on = 1;
  const int off = 0;
  setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (endpoint.address().is_v6()) setsockopt(number, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(number, endpoint.data(), static_cast<socklen_t>(endpoint.size())) != 0 ||
      listen(number, SOMAXCONN) != 0) {
    return system_failure("bind", errno);
  }
  return socket;
}

base::Result<Descriptor> listen_on(const http::Address& address) {
  if (address.host == "localhost") return listen_on("127.0.0.1", address.port);
  if (!address.host.empty()) return listen_on(address.host, address.port);
  // The kernel may have no IPv6.
  auto both = listen_on("::", address.port);
  return both ? std::move(both) : listen_on("0.0.0.0", address.port);
}

}  // namespace

base::Result<Listener> Listener::open(std::string_view address) {
  auto socket = http::parse_address(address).and_then(
      [](const http::Address& parsed) { return listen_on(parsed); });
  if (!socket) {
    return std::unexpected(socket.error().within("cannot listen on " + std::string(address)));
  }
  return Listener(std::move(*socket));
}

std::uint16_t Listener::port() const {
  Endpoint endpoint;
  auto size = static_cast<socklen_t>(endpoint.capacity());
  getsockname(socket_.number(), endpoint.data(), &size);
  return endpoint.port();
}

Task<base::Result<Stream>> Listener::accept() {
  while (true) {
    const auto ready = co_await socket_.wait(Descriptor::Ready::to_read, base::Instant::max());
    if (!ready) co_return std::unexpected(ready.error());
    const int number = accept4(socket_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (number >= 0) co_return Stream(Descriptor(number));
    if (errno != EAGAIN && errno != ECONNABORTED) co_return system_failure("accept", errno);
  }
}

}  // namespace rayway::io
