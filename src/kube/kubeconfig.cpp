#include "kube/kubeconfig.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <format>
#include <ranges>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace rayway::kube {
namespace {

using base::JsonView;
using base::Result;

constexpr std::string_view exec_v1 = "client.authentication.k8s.io/v1";
constexpr std::string_view exec_v1beta1 = "client.authentication.k8s.io/v1beta1";

// Reads the fields of one entry and keeps the first fault, so that callers check once.
class Fields {
 public:
  Fields(std::string_view kind, std::string_view name, const Kubeconfig::Entry& entry)
      : entry_(&entry), title_(std::format("{} \"{}\" in {}", kind, name, entry.path)) {}

  JsonView operator[](std::string_view key) const { return JsonView(entry_->body)[key]; }

  void refuse(std::string_view cause) {
    if (outcome_) outcome_ = base::invalid(std::format("{}: {}", title_, cause));
  }
  [[nodiscard]] const Result<>& outcome() const { return outcome_; }

  std::string text(JsonView value, std::string_view name) {
    if (value.present() && !value.value().is_string()) {
      refuse(std::format("{} must be a string; quote it", name));
    }
    return value.string();
  }
  std::string text(std::string_view key) { return text((*this)[key], key); }

  bool flag(JsonView value, std::string_view name) {
    if (value.present() && !value.boolean().has_value()) {
      refuse(std::format("{} must be true or false", name));
    }
    return value.is_true();
  }

  const json::array& list(JsonView value, std::string_view name) {
    if (value.present() && !value.value().is_array())
      refuse(std::format("{} must be a list", name));
    return value.items();
  }

  [[nodiscard]] std::string resolve(const std::string& path) const {
    if (path.empty()) return path;
    return (std::filesystem::path(entry_->path).parent_path() / path).string();
  }

  PemSource pem(const std::string& key) {
    const auto data = base::from_base64(text(key + "-data"));
    if (!data) refuse(key + "-data is not base64");
    PemSource source{.data = data.value_or(""), .file = resolve(text(key))};
    if (!source.data.empty() && !source.file.empty()) {
      refuse(std::format("{0} and {0}-data are both set; keep one", key));
    }
    return source;
  }

 private:
  const Kubeconfig::Entry* entry_;
  std::string title_;
  Result<> outcome_;
};

Result<Fields> find_entry(const Kubeconfig::Entries& entries, std::string_view kind,
                          std::string_view name) {
  const auto found = entries.find(name);
  if (found != entries.end()) return Fields(kind, name, found->second);
  const auto names = entries | std::views::keys | std::ranges::to<std::vector>();
  return base::invalid(
      std::format("the kubeconfig has no {} \"{}\"; it has: {}", kind, name,
                  names.empty() ? "none" : base::abbreviate(base::join(names, ", "), 200)));
}

Result<> read_entries(JsonView file, const std::string& kind, std::string_view path,
                      Kubeconfig::Entries& entries) {
  const JsonView list = file[kind + "s"];
  if (list.present() && !list.value().is_array()) return base::invalid(kind + "s must be a list");
  for (const JsonView item : list.items()) {
    if (!item["name"].value().is_string()) {
      return base::invalid(std::format("each {} needs a name that is a string", kind));
    }
    Kubeconfig::Entry entry{.path = std::string(path), .body = item[kind].value()};
    if (!entries.emplace(item["name"].text(), std::move(entry)).second) {
      return base::invalid(
          std::format("{} \"{}\" appears twice; remove one", kind, item["name"].text()));
    }
  }
  return {};
}

void read_cluster(Fields& cluster, Connection& connection) {
  connection.server = cluster.text("server");
  while (connection.server.ends_with('/')) connection.server.pop_back();
  if (!connection.server.starts_with("https://") && !connection.server.starts_with("http://")) {
    cluster.refuse("server must be a URL such as https://HOST:6443");
  }
  connection.ca = cluster.pem("certificate-authority");
  connection.insecure =
      cluster.flag(cluster["insecure-skip-tls-verify"], "insecure-skip-tls-verify");
  if (connection.insecure && !connection.ca.empty()) {
    cluster.refuse("insecure-skip-tls-verify and a certificate authority are both set; keep one");
  }
  connection.tls_server_name = cluster.text("tls-server-name");
  connection.proxy_url = cluster.text("proxy-url");
}

InteractiveMode read_interactive_mode(Fields& user, std::string_view api_version) {
  const std::string_view mode = user["exec"]["interactiveMode"].text();
  if (mode == "Never") return InteractiveMode::never;
  if (mode == "Always") return InteractiveMode::always;
  if (mode != "IfAvailable" && (!mode.empty() || api_version != exec_v1beta1)) {
    user.refuse("exec.interactiveMode must be Never, IfAvailable or Always");
  }
  return InteractiveMode::if_available;
}

ExecPlugin read_exec(Fields& user, const Fields& cluster) {
  const JsonView exec = user["exec"];
  ExecPlugin plugin{
      .api_version = exec["apiVersion"].string(),
      .command = user.text(exec["command"], "exec.command"),
      .install_hint = user.text(exec["installHint"], "exec.installHint"),
      .provide_cluster_info = user.flag(exec["provideClusterInfo"], "exec.provideClusterInfo"),
      .cluster_config = cluster["extensions"]
                            .find("name", "client.authentication.k8s.io/exec")["extension"]
                            .value(),
  };
  if (plugin.api_version != exec_v1 && plugin.api_version != exec_v1beta1) {
    user.refuse(std::format("exec.apiVersion must be {} or {}", exec_v1, exec_v1beta1));
  }
  if (plugin.command.empty()) user.refuse("exec.command is missing");
  if (plugin.command.contains('/')) plugin.command = user.resolve(plugin.command);
  plugin.interactive_mode = read_interactive_mode(user, plugin.api_version);
  for (const JsonView argument : user.list(exec["args"], "exec.args")) {
    plugin.args.push_back(user.text(argument, "each of exec.args"));
  }
  for (const JsonView variable : user.list(exec["env"], "exec.env")) {
    if (variable["name"].text().empty()) user.refuse("each of exec.env needs a name");
    plugin.env[variable["name"].string()] = user.text(variable["value"], "each value of exec.env");
  }
  return plugin;
}

// Keys such as "example.com/team" are percent-encoded to make a header's name.
std::string extra_header(std::string_view key) {
  std::string name = "Impersonate-Extra-";
  for (const char letter : key) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool safe = std::isalnum(byte) != 0 || std::string_view("-._~").contains(letter);
    name += safe ? std::string(1, letter) : std::format("%{:02X}", byte);
  }
  return name;
}

void read_impersonation(Fields& user, Connection& connection) {
  const auto add = [&](std::string header, JsonView value, std::string_view field) {
    std::string text = user.text(value, field);
    if (!fits_in_header(text)) {
      user.refuse(std::format("{} holds a control character", field));
    }
    if (!text.empty()) connection.impersonation.emplace_back(std::move(header), std::move(text));
  };
  add("Impersonate-User", user["as"], "as");
  add("Impersonate-Uid", user["as-uid"], "as-uid");
  for (const JsonView group : user.list(user["as-groups"], "as-groups")) {
    add("Impersonate-Group", group, "each of as-groups");
  }
  for (const auto& [key, values] : user["as-user-extra"].members()) {
    for (const JsonView value : user.list(values, "each of as-user-extra")) {
      add(extra_header(key), value, "each value of as-user-extra");
    }
  }
  if (!connection.impersonation.empty() && user["as"].text().empty()) {
    user.refuse("as-uid, as-groups and as-user-extra need a user name in \"as\"");
  }
}

void read_credentials(Fields& user, const Fields& cluster, Connection& connection) {
  if (user["auth-provider"].present()) {
    user.refuse("auth-provider is not supported; use the provider's exec plugin");
  }
  if (!user.text("username").empty() || !user.text("password").empty()) {
    user.refuse("Kubernetes takes no passwords; use a token, a certificate or an exec plugin");
  }
  connection.client_certificate = user.pem("client-certificate");
  connection.client_key = user.pem("client-key");
  if (connection.client_certificate.empty() != connection.client_key.empty()) {
    user.refuse("client-certificate and client-key must be set together");
  }
  connection.token = user.text("token");
  if (!fits_in_header(connection.token)) {
    user.refuse("token holds a line break or another control character; remove it");
  }
  connection.token_file = user.resolve(user.text("tokenFile"));
  if (user["exec"].present() && connection.token.empty() && connection.token_file.empty() &&
      connection.client_certificate.empty()) {
    connection.exec = read_exec(user, cluster);
  }
}

}  // namespace

bool fits_in_header(std::string_view value) {
  return std::ranges::none_of(value, [](unsigned char byte) { return std::iscntrl(byte) != 0; });
}

Result<Kubeconfig> parse_kubeconfig(std::string_view text, std::string_view path) {
  const auto documents = base::parse_yaml(text);
  if (!documents) return std::unexpected(documents.error().within(path));
  if (documents->empty()) return Kubeconfig{};

  const JsonView file = documents->front();
  if (!file.value().is_object() || (file["kind"].present() && file["kind"].text() != "Config")) {
    return base::invalid(std::format("{}: not a kubeconfig (a mapping of kind Config)", path));
  }
  Kubeconfig config{.current_context = file["current-context"].string()};
  const auto read =
      read_entries(file, "cluster", path, config.clusters)
          .and_then([&] { return read_entries(file, "user", path, config.users); })
          .and_then([&] { return read_entries(file, "context", path, config.contexts); });
  if (!read) return std::unexpected(read.error().within(path));
  return config;
}

Kubeconfig merge_kubeconfigs(const std::vector<Kubeconfig>& files) {
  Kubeconfig merged;
  for (const Kubeconfig& file : files) {
    if (merged.current_context.empty()) merged.current_context = file.current_context;
    merged.clusters.insert(file.clusters.begin(), file.clusters.end());
    merged.users.insert(file.users.begin(), file.users.end());
    merged.contexts.insert(file.contexts.begin(), file.contexts.end());
  }
  return merged;
}

Result<Connection> resolve_context(const Kubeconfig& config, std::string_view context) {
  if (context.empty()) context = config.current_context;
  if (context.empty()) {
    return base::invalid("the kubeconfig has no current-context; choose one with --context");
  }
  auto chosen = find_entry(config.contexts, "context", context);
  if (!chosen) return std::unexpected(chosen.error());
  Connection connection;
  if (std::string ns = chosen->text("namespace"); !ns.empty()) connection.ns = std::move(ns);
  const std::string cluster_name = chosen->text("cluster");
  const std::string user_name = chosen->text("user");
  if (!chosen->outcome()) return std::unexpected(chosen->outcome().error());

  auto cluster = find_entry(config.clusters, "cluster", cluster_name);
  if (!cluster) return std::unexpected(cluster.error());
  read_cluster(*cluster, connection);
  if (!cluster->outcome()) return std::unexpected(cluster->outcome().error());
  if (user_name.empty()) return connection;

  auto user = find_entry(config.users, "user", user_name);
  if (!user) return std::unexpected(user.error());
  read_impersonation(*user, connection);
  if (connection.server.starts_with("https://")) read_credentials(*user, *cluster, connection);
  return user->outcome().transform([&] { return std::move(connection); });
}

}  // namespace rayway::kube
