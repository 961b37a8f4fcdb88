#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/http_client.hpp"
#include "io/semaphore.hpp"
#include "kube/exec_credential.hpp"
#include "kube/kubeconfig.hpp"

namespace rayway::client {

// What a request is sent with. A certificate belongs to a connection, so a new one means a new
// pool.
struct Identity {
  std::string token;
  std::shared_ptr<io::HttpClient> http;

  bool operator==(const Identity&) const = default;
};

// Keeps an Identity current as files rotate and exec plugins' credentials expire.
class Credentials {
 public:
  Credentials(kube::Connection connection, http::Url server, std::optional<http::Url> proxy);

  // Reads the files now. On failure the last identity stays.
  base::Result<> load();
  io::Task<base::Result<Identity>> current();
  // The server answered 401 to `identity`.
  void rejected(const Identity& identity);

 private:
  [[nodiscard]] base::Result<io::TlsOptions> read_tls_options() const;
  [[nodiscard]] base::Result<std::string> read_token() const;
  io::Task<base::Result<>> run_plugin(const kube::ExecPlugin& plugin);
  io::Task<base::Result<>> refresh_from(const kube::ExecPlugin& plugin);

  kube::Connection connection_;
  http::Url server_;
  std::optional<http::Url> proxy_;

  Identity identity_;
  io::TlsOptions tls_options_;
  base::Instant reload_at_ = base::Instant::min();

  io::Semaphore plugin_turn_{1};
  std::optional<kube::ExecCredential> issued_;
  base::Result<> last_run_;
  base::Instant last_run_ended_ = base::Instant::min();
};

}  // namespace rayway::client
