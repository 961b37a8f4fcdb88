#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

struct ssl_st;

namespace rayway::io {

// Certificates and keys are PEM text.
struct TlsOptions {
  std::string authorities;  // If empty, the system's.
  std::string certificate;
  std::string key;
  bool verify_peer = true;

  bool operator==(const TlsOptions&) const = default;
};

struct FreeTlsSession {
  void operator()(ssl_st* session) const;
};
using TlsSession = std::unique_ptr<ssl_st, FreeTlsSession>;

// What the connections to one server share, the ticket that shortens their handshakes included.
class TlsContext {
 public:
  static base::Result<TlsContext> for_client(const TlsOptions& options);
  static base::Result<TlsContext> for_server(const TlsOptions& options);

  // A client's session accepts only a certificate for `server_name`, a host name or an IP address.
  [[nodiscard]] base::Result<TlsSession> open(const std::string& server_name) const;

 private:
  struct State;
  explicit TlsContext(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

// Why the last OpenSSL call on `session` failed.
std::string tls_failure(const ssl_st* session);

}  // namespace rayway::io
