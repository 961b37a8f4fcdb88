#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"

namespace rayway::kube {

// PEM text, or the file that holds it. At most one of the two is set.
struct PemSource {
  std::string data;
  std::string file;

  [[nodiscard]] bool empty() const { return data.empty() && file.empty(); }
  bool operator==(const PemSource&) const = default;
};

enum class InteractiveMode { never, if_available, always };

struct ExecPlugin {
  std::string api_version;
  std::string command;  // Without a slash, it is to be looked up on PATH.
  std::vector<std::string> args;
  base::StringMap env;
  std::string install_hint;
  InteractiveMode interactive_mode = InteractiveMode::if_available;
  bool provide_cluster_info = false;
  json::value cluster_config;  // The cluster's extension "client.authentication.k8s.io/exec".

  bool operator==(const ExecPlugin&) const = default;
};

// How to reach one API server, and as whom.
struct Connection {
  std::string server;  // With a scheme, perhaps with a path prefix, without a final slash.
  PemSource ca;        // If empty, the system's roots.
  bool insecure = false;
  std::string tls_server_name;
  std::string proxy_url;
  std::string ns = "default";

  PemSource client_certificate;
  PemSource client_key;
  std::string token;
  std::string token_file;  // Takes precedence over `token` whenever it can be read.
  std::optional<ExecPlugin> exec;
  // The Impersonate-* headers, to be sent with every request. Names may repeat.
  std::vector<std::pair<std::string, std::string>> impersonation;

  bool operator==(const Connection&) const = default;
};

// Whether a token or a name is free of control characters, which no HTTP header can carry.
bool fits_in_header(std::string_view value);

// Entries stay unread until a context needs them, so a fault in one leaves the others usable.
struct Kubeconfig {
  struct Entry {
    std::string path;  // Of the file that holds it.
    json::value body;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  std::string current_context;
  Entries clusters;
  Entries users;
  Entries contexts;
};

// Relative paths in `text` will be resolved against the folder of `path`.
base::Result<Kubeconfig> parse_kubeconfig(std::string_view text, std::string_view path);

// As kubectl merges the files of KUBECONFIG: the first to set a name, or the current context, wins.
Kubeconfig merge_kubeconfigs(const std::vector<Kubeconfig>& files);

// An empty `context` stands for the current one. Errors never quote a credential.
// As in kubectl, an http:// server gets no credentials, and a plugin runs only for a user who has
// neither a token nor a certificate.
base::Result<Connection> resolve_context(const Kubeconfig& config, std::string_view context);

}  // namespace rayway::kube
