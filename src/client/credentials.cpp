#include "client/credentials.hpp"

#include "base/text.hpp"
#include "io/log.hpp"
#include "io/process.hpp"
#include "io/system.hpp"

namespace rayway::client {
namespace {

// The kubelet replaces a token at least two minutes before it expires.
constexpr auto reload_period = std::chrono::minutes(1);
// Long enough for a person to log in.
constexpr auto plugin_timeout = std::chrono::minutes(2);

base::Result<std::string> read_pem(const kube::PemSource& source) {
  if (source.file.empty()) return source.data;
  auto text = io::read_file(source.file);
  // An empty CA would stand for the system's.
  if (text && text->empty()) return base::invalid(source.file + " is empty; it must hold PEM");
  return text;
}

}  // namespace

Credentials::Credentials(kube::Connection connection, http::Url server,
                         std::optional<http::Url> proxy)
    : connection_(std::move(connection)), server_(std::move(server)), proxy_(std::move(proxy)) {}

base::Result<io::TlsOptions> Credentials::read_tls_options() const {
  const auto ca = read_pem(connection_.ca);
  const auto certificate =
      issued_ ? issued_->certificate : read_pem(connection_.client_certificate);
  const auto key = issued_ ? issued_->key : read_pem(connection_.client_key);
  for (const auto* pem : {&ca, &certificate, &key}) {
    if (!*pem) return std::unexpected(pem->error());
  }
  return io::TlsOptions{.authorities = *ca,
                        .certificate = *certificate,
                        .key = *key,
                        .verify_server = !connection_.insecure};
}

base::Result<std::string> Credentials::read_token() const {
  if (issued_) return issued_->token;
  if (connection_.token_file.empty()) return connection_.token;
  const auto text = io::read_file(connection_.token_file);
  if (text && !base::trim(*text).empty()) return std::string(base::trim(*text));
  if (!connection_.token.empty()) return connection_.token;
  if (!text) return text;
  return base::invalid(connection_.token_file + " is empty; it must hold a token");
}

base::Result<> Credentials::load() {
  reload_at_ = io::now() + reload_period;
  auto token = read_token();
  if (!token) return std::unexpected(token.error());
  auto options = read_tls_options();
  if (!options) return std::unexpected(options.error());
  if (!identity_.http || *options != tls_options_) {
    std::optional<io::TlsContext> tls;
    if (server_.tls) {
      const std::string& name = connection_.tls_server_name;
      auto made = io::TlsContext::for_client(*options, name.empty() ? server_.address.host : name);
      if (!made) return std::unexpected(made.error());
      tls = std::move(*made);
    }
    identity_.http = std::make_shared<io::HttpClient>(server_, std::move(tls), proxy_);
    tls_options_ = std::move(*options);
  }
  identity_.token = std::move(*token);
  return {};
}

io::Task<base::Result<Identity>> Credentials::current() {
  const bool usable = issued_ && io::wall_time() < issued_->expires.value_or(base::Time::max());
  if (connection_.exec && !usable) {
    const auto refreshed = co_await refresh_from(*connection_.exec);
    if (!refreshed) co_return std::unexpected(refreshed.error());
  } else if (io::now() >= reload_at_) {
    // A certificate and its key are not replaced in one step, so a failure here may pass.
    if (const auto loaded = load(); !loaded) {
      io::log::warn("Keeping the previous credentials", {{"error", loaded.error().message}});
    }
  }
  co_return identity_;
}

void Credentials::rejected(const Identity& identity) {
  if (identity != identity_) return;
  issued_.reset();
  reload_at_ = base::Instant::min();
}

// Those who waited while the plugin ran share its outcome.
io::Task<base::Result<>> Credentials::refresh_from(const kube::ExecPlugin& plugin) {
  const base::Instant asked = io::now();
  const auto turn = co_await plugin_turn_.acquire();
  if (!turn) co_return base::fail(base::ErrorKind::cancelled, "cancelled");
  if (last_run_ended_ > asked) co_return last_run_;
  auto outcome = co_await run_plugin(plugin);
  if (!outcome) {
    issued_.reset();
    outcome = std::unexpected(outcome.error().within("credential plugin " + plugin.command));
  }
  if (!co_await io::cancelled()) {
    last_run_ = outcome;
    last_run_ended_ = io::now();
  }
  co_return outcome;
}

io::Task<base::Result<>> Credentials::run_plugin(const kube::ExecPlugin& plugin) {
  const bool interactive =
      plugin.interactive_mode != kube::InteractiveMode::never && io::input_is_terminal();
  if (plugin.interactive_mode == kube::InteractiveMode::always && !interactive) {
    co_return base::invalid("it needs a terminal (interactiveMode: Always); run this from one");
  }
  io::Command command{.program = plugin.command,
                      .arguments = plugin.args,
                      .environment = plugin.env,
                      .interactive = interactive};
  command.environment[std::string(kube::exec_info_variable)] =
      kube::exec_info(plugin, connection_, tls_options_.authorities, interactive);
  auto output = co_await io::run_process(std::move(command), io::now() + plugin_timeout);
  if (!output) {
    if (output.error().kind == base::ErrorKind::invalid) {
      output.error().message += "; install it or correct the kubeconfig";
      if (!plugin.install_hint.empty()) output.error().message += ". " + plugin.install_hint;
    }
    co_return std::unexpected(output.error());
  }
  auto credential = kube::parse_exec_credential(plugin, *output);
  if (!credential) co_return std::unexpected(credential.error());
  issued_ = std::move(*credential);
  co_return load();
}

}  // namespace rayway::client
