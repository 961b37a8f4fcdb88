#include "kube/exec_credential.hpp"

#include <format>

#include "base/encoding.hpp"
#include "base/yaml.hpp"

namespace rayway::kube {
namespace {

json::object cluster_info(const ExecPlugin& plugin, const Connection& connection,
                          std::string_view ca) {
  json::object cluster{{"server", connection.server}, {"config", plugin.cluster_config}};
  if (!connection.tls_server_name.empty()) cluster["tls-server-name"] = connection.tls_server_name;
  if (connection.insecure) cluster["insecure-skip-tls-verify"] = true;
  if (!ca.empty()) cluster["certificate-authority-data"] = base::to_base64(ca);
  if (!connection.proxy_url.empty()) cluster["proxy-url"] = connection.proxy_url;
  return cluster;
}

}  // namespace

std::string exec_info(const ExecPlugin& plugin, const Connection& connection, std::string_view ca,
                      bool interactive) {
  json::object spec{{"interactive", interactive}};
  if (plugin.provide_cluster_info) spec["cluster"] = cluster_info(plugin, connection, ca);
  return base::to_text(
      json::object{{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", spec}});
}

base::Result<ExecCredential> parse_exec_credential(const ExecPlugin& plugin,
                                                   std::string_view output) {
  const auto refuse = [&](std::string_view cause) {
    return base::invalid(std::format("credential plugin {}: {}", plugin.command, cause));
  };
  // kubectl accepts YAML here too.
  const auto documents = base::parse_yaml(output);
  if (!documents) return refuse("its output is not JSON: " + documents.error().message);
  const base::JsonView reply = documents->empty() ? base::JsonView() : documents->front();
  if (reply["kind"].text() != "ExecCredential") return refuse("it printed no ExecCredential");
  if (reply["apiVersion"].text() != plugin.api_version) {
    return refuse(std::format("it did not answer in {}; correct exec.apiVersion in the kubeconfig",
                              plugin.api_version));
  }

  const base::JsonView status = reply["status"];
  ExecCredential credential{
      .token = status["token"].string(),
      .certificate = status["clientCertificateData"].string(),
      .key = status["clientKeyData"].string(),
      .expires = base::parse_time(status["expirationTimestamp"].text()),
  };
  if (credential.certificate.empty() != credential.key.empty()) {
    return refuse("it returned only one of clientCertificateData and clientKeyData");
  }
  if (credential.token.empty() && credential.certificate.empty()) {
    return refuse("it returned neither a token nor a certificate");
  }
  if (!fits_in_header(credential.token)) {
    return refuse("its token holds a control character");
  }
  if (status["expirationTimestamp"].present() && !credential.expires) {
    return refuse("its expirationTimestamp is not an RFC 3339 time");
  }
  return credential;
}

}  // namespace rayway::kube
