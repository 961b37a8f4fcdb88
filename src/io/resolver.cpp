#include "io/resolver.hpp"

#include <nss.h>

#include "io/descriptor.hpp"
#include "io/event_loop.hpp"

namespace rayway::io {
namespace {

using Resolver = boost::asio::ip::tcp::resolver;

// Shared with the handler, since getaddrinfo cannot be interrupted and may outlive its caller.
struct Lookup {
  Resolver resolver{event_loop()};
  Signal ended;
  boost::system::error_code error;
  std::vector<Endpoint> endpoints;
};

}  // namespace

Task<base::Result<std::vector<Endpoint>>> resolve(http::Address address, base::Instant deadline) {
  boost::system::error_code not_numeric;
  const auto ip = boost::asio::ip::make_address(address.host, not_numeric);
  if (!not_numeric) co_return std::vector{Endpoint(ip, address.port)};

  // These two are built into glibc; a static program must not load those nsswitch.conf names.
  [[maybe_unused]] static const int configured = __nss_configure_lookup("hosts", "files dns");
  const auto lookup = std::make_shared<Lookup>();
  lookup->resolver.async_resolve(
      address.host, std::to_string(address.port), Resolver::numeric_service,
      [lookup](const boost::system::error_code& error, const Resolver::results_type& results) {
        lookup->error = error;
        lookup->endpoints.assign(results.begin(), results.end());
        lookup->ended.notify();
      });
  co_await lookup->ended.wait_until(deadline);
  const std::string context = "cannot resolve " + address.host;
  if (const auto allowed = co_await may_continue(deadline); !allowed) {
    co_return std::unexpected(allowed.error().within(context));
  }
  if (lookup->endpoints.empty()) {
    co_return base::fail(base::ErrorKind::io, context + ": " + lookup->error.message());
  }
  co_return std::move(lookup->endpoints);
}

}  // namespace rayway::io
