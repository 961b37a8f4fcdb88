#include "client/connection.hpp"

#include "base/text.hpp"
#include "http/url.hpp"
#include "io/system.hpp"

namespace rayway::client {
namespace {

base::Result<kube::Connection> from_files(const std::vector<std::string>& paths,
                                          const std::string& context) {
  std::vector<kube::Kubeconfig> files;
  for (const std::string& path : paths) {
    const auto text = io::read_file(path);
    if (!text) return std::unexpected(text.error());
    auto file = kube::parse_kubeconfig(*text, path);
    if (!file) return std::unexpected(file.error());
    files.push_back(std::move(*file));
  }
  return kube::resolve_context(kube::merge_kubeconfigs(files), context);
}

// As with kubectl, files in the list need not exist.
base::Result<kube::Connection> from_path_list(const std::string& list, const std::string& context) {
  std::vector<std::string> paths;
  for (const std::string_view path : base::split(list, ':')) {
    if (io::file_exists(std::string(path))) paths.emplace_back(path);
  }
  if (paths.empty()) {
    return base::invalid("no file in KUBECONFIG (" + list + ") exists; correct it or unset it");
  }
  return from_files(paths, context);
}

base::Result<kube::Connection> from_service_account(const std::string& host) {
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount/";
  const auto ns = io::read_file(folder + "namespace");
  if (!ns) {
    return base::invalid(ns.error().message +
                         "; set automountServiceAccountToken on the pod, or pass --kubeconfig");
  }
  const auto port =
      base::parse_number<std::uint16_t>(io::env("KUBERNETES_SERVICE_PORT").value_or("443"));
  if (!port) return base::invalid("KUBERNETES_SERVICE_PORT is not a port number");
  return kube::Connection{.server = "https://" + http::Address{.host = host, .port = *port}.text(),
                          .ca = {.file = folder + "ca.crt"},
                          .ns = std::string(base::trim(*ns)),
                          .token_file = folder + "token"};
}

}  // namespace

base::Result<kube::Connection> load_connection(const std::string& kubeconfig,
                                               const std::string& context) {
  if (!kubeconfig.empty()) return from_files({kubeconfig}, context);
  if (const std::string list = io::env("KUBECONFIG").value_or(""); !list.empty()) {
    return from_path_list(list, context);
  }
  // Whoever names a context does not mean the cluster that this pod runs in.
  const std::string host = io::env("KUBERNETES_SERVICE_HOST").value_or("");
  if (!host.empty() && context.empty()) return from_service_account(host);
  const std::string path = io::env("HOME").value_or("") + "/.kube/config";
  if (io::file_exists(path)) return from_files({path}, context);
  return base::invalid("no cluster is configured: " + path +
                       " does not exist; pass --kubeconfig or set KUBECONFIG");
}

}  // namespace rayway::client
