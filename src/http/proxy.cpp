#include "http/proxy.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace rayway::http {
namespace {

// An IP address as a string of 32 or 128 binary digits, or nothing.
std::string bits_of(const std::string& host) {
  const bool ipv6 = host.contains(':');
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(ipv6 ? AF_INET6 : AF_INET, host.c_str(), bytes.data()) != 1) return {};
  std::string bits;
  for (unsigned bit = 0; bit < (ipv6 ? 128U : 32U); ++bit) {
    bits += (bytes[bit / 8] & (0x80U >> (bit % 8))) != 0 ? '1' : '0';
  }
  return bits;
}

bool matches(const Address& server, std::string_view entry) {
  if (entry == "*") return true;
  const std::string server_bits = bits_of(server.host);
  const auto slash = entry.find('/');
  if (const std::string bits = bits_of(std::string(entry.substr(0, slash))); !bits.empty()) {
    const auto length = slash == std::string_view::npos
                            ? bits.size()
                            : base::parse_number<std::size_t>(entry.substr(slash + 1));
    return length && bits.size() == server_bits.size() &&
           server_bits.starts_with(bits.substr(0, *length));
  }
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  const auto listed = parse_address(entry, server.port);
  if (!listed || listed->host.empty() || listed->port != server.port) return false;
  if (listed->host == server.host) return true;
  const std::string suffix = listed->host.starts_with('.') ? listed->host : "." + listed->host;
  return server_bits.empty() && server.host.ends_with(suffix);
}

}  // namespace

base::Result<Url> parse_proxy_url(std::string_view text) {
  auto url = parse_url(text.contains("://") ? std::string(text) : "http://" + std::string(text));
  if (!url || url->tls) {
    return base::invalid("the proxy must be given as http://[USER:PASSWORD@]HOST[:PORT]");
  }
  return url;
}

bool bypasses_proxy(const Address& server, std::string_view no_proxy) {
  const std::string entries = "localhost,127.0.0.0/8,::1," + std::string(no_proxy);
  return std::ranges::any_of(base::split(entries, ','), [&](std::string_view entry) {
    return matches(server, base::trim(entry));
  });
}

Request tunnel_request(const Url& proxy, const Address& server) {
  Request request{.method = "CONNECT", .target = server.text()};
  if (!proxy.user_info.empty()) {
    const std::string login = proxy.user_info + (proxy.user_info.contains(':') ? "" : ":");
    request.headers.emplace_back("Proxy-Authorization", "Basic " + base::to_base64(login));
  }
  return request;
}

}  // namespace rayway::http
