#pragma once

#include <string_view>

#include "base/result.hpp"
#include "http/message.hpp"
#include "http/url.hpp"

namespace rayway::http {

// The scheme may be left out, as it often is in HTTPS_PROXY.
base::Result<Url> parse_proxy_url(std::string_view text);

// Whether `server` is reached directly: it is on loopback, or `no_proxy` lists it. The entries are
// "*", IP addresses, CIDR ranges, domains (with their subdomains) and ".domains" (only those), and
// an address or a domain may have a port.
bool bypasses_proxy(const Address& server, std::string_view no_proxy);

// The CONNECT request that asks `proxy` for a tunnel to `server`.
Request tunnel_request(const Url& proxy, const Address& server);

}  // namespace rayway::http
