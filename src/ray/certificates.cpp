#include "ray/certificates.hpp"

#include <format>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::size_t max_message_size = 300;

std::string root_issuer_name(const Cluster& cluster) {
  return "ray-selfsigned-issuer-" + cluster.meta.key.name;
}

std::string issuer_name(const Cluster& cluster) { return "ray-ca-issuer-" + cluster.meta.key.name; }

// With the uid, no cluster trusts the authority of an earlier one of its name.
std::string authority_secret_name(const Cluster& cluster) {
  return std::format("{}-ca-secret-{}", cluster.meta.key.name, cluster.meta.uid.substr(0, 8));
}

json::object new_part(const Cluster& cluster, const kube::Resource& kind, std::string_view name,
                      std::string_view component, json::object spec) {
  base::StringMap labels = common_labels(cluster);
  labels.emplace("app.kubernetes.io/component", component);
  json::object part = new_child(cluster, kind, name, labels);
  part["spec"] = std::move(spec);
  return part;
}

json::object issuer_reference(std::string_view name) {
  return {{"name", name}, {"kind", issuers.kind}, {"group", "cert-manager.io"}};
}

json::object build_secret(const Cluster& cluster, std::string_view name) {
  json::object secret = new_child(cluster, kube::secrets, name, common_labels(cluster));
  // cert-manager may be set to make the Certificate its controller, and there can be only one.
  base::array_at(base::object_at(secret, "metadata"), "ownerReferences")
      .front()
      .as_object()
      .erase("controller");
  secret["type"] = "kubernetes.io/tls";
  secret["data"] = json::object{{"tls.crt", ""}, {"tls.key", ""}};
  return secret;
}

}  // namespace

Certificate Certificate::read(JsonView object) {
  const JsonView status = object["status"];
  const JsonView ready = status["conditions"].find("type", "Ready");
  const JsonView issuing = status["conditions"].find("type", "Issuing");
  Certificate certificate;
  static_cast<Child&>(certificate) = Child::read(object);
  certificate.issued = status["notAfter"].present();
  certificate.failed = issuing["status"].text() == "False";
  if (issuing["status"].text() == "True") {
    certificate.issuing_since = base::parse_time(issuing["lastTransitionTime"].text());
  }
  certificate.message =
      base::abbreviate((certificate.failed ? issuing : ready)["message"].text(), max_message_size);
  if (ready["status"].text() == "True" &&
      ready["observedGeneration"].integer() == object["metadata"]["generation"].integer()) {
    for (const JsonView address : object["spec"]["ipAddresses"].items()) {
      certificate.addresses.insert(address.string());
    }
  }
  return certificate;
}

bool uses_mutual_tls(const ClusterSpec& spec) { return spec["tlsOptions"]["enabled"].is_true(); }

std::string authority_name(std::string_view cluster) {
  return std::format("ray-ca-certificate-{}", cluster);
}

std::string certificate_name(std::string_view cluster, NodeType type) {
  return std::format("ray-{}-cert-{}", to_string(type), cluster);
}

std::string tls_secret_name(std::string_view cluster, NodeType type) {
  return std::format("ray-{}-secret-{}", to_string(type), cluster);
}

std::vector<json::object> build_issuers(const Cluster& cluster) {
  json::object root;
  base::object_at(root, "selfSigned");
  json::object signer;
  base::object_at(signer, "ca")["secretName"] = authority_secret_name(cluster);
  return {new_part(cluster, issuers, root_issuer_name(cluster), "selfsigned-issuer", root),
          new_part(cluster, issuers, issuer_name(cluster), "ca-issuer", signer)};
}

std::vector<json::object> build_tls_secrets(const Cluster& cluster) {
  const std::string& name = cluster.meta.key.name;
  return {build_secret(cluster, authority_secret_name(cluster)),
          build_secret(cluster, tls_secret_name(name, NodeType::head)),
          build_secret(cluster, tls_secret_name(name, NodeType::worker))};
}

json::object build_authority(const Cluster& cluster) {
  const std::string& name = cluster.meta.key.name;
  return new_part(cluster, certificates, authority_name(name), "ca-certificate",
                  {{"secretName", authority_secret_name(cluster)},
                   {"isCA", true},
                   {"commonName", "ray-ca-" + name},
                   {"privateKey", {{"algorithm", "RSA"}, {"size", 4096}}},
                   {"duration", "87600h0m0s"},
                   {"renewBefore", "720h0m0s"},
                   {"usages", json::array{"cert sign", "crl sign"}},
                   {"issuerRef", issuer_reference(root_issuer_name(cluster))}});
}

json::object build_certificate(const Cluster& cluster, NodeType type, std::string_view head_host,
                               std::set<std::string> addresses) {
  const std::string& name = cluster.meta.key.name;
  std::set<std::string> hosts{"localhost"};
  if (type == NodeType::head) hosts.emplace(base::trim(head_host, "."));
  if (!addresses.empty() && addresses.begin()->contains(':')) addresses.emplace("::1");
  addresses.emplace("127.0.0.1");
  return new_part(cluster, certificates, certificate_name(name, type),
                  std::format("{}-certificate", to_string(type)),
                  {{"secretName", tls_secret_name(name, type)},
                   {"duration", "2160h0m0s"},
                   {"renewBefore", "360h0m0s"},
                   {"dnsNames", json::array(hosts.begin(), hosts.end())},
                   {"ipAddresses", json::array(addresses.begin(), addresses.end())},
                   {"usages", json::array{"digital signature", "key encipherment", "server auth",
                                          "client auth"}},
                   {"issuerRef", issuer_reference(issuer_name(cluster))}});
}

}  // namespace rayway::ray
