#include "ray/certificates.hpp"

#include <format>

#include "plan/cluster/children.hpp"
#include "plan/cluster/security.hpp"

namespace rayway::plan::cluster {
namespace {

using ray::NodeType;
using State = Listing<ray::Certificate>::State;

// A new spec makes cert-manager start over, so a stream of new pods could keep them all waiting.
constexpr base::Duration issuing_patience = std::chrono::seconds(10);

const ray::Certificate* find(const Pass& pass, const std::string& name) {
  for (const auto& certificate : pass.observed.certificates.items) {
    if (certificate->meta.key.name == name && belongs_to(certificate->meta, pass.cluster)) {
      return certificate.get();
    }
  }
  return nullptr;
}

bool can_see_certificates(Pass& pass) {
  const Listing<ray::Certificate>& listing = pass.observed.certificates;
  if (listing.state == State::listed) return true;
  if (listing.state == State::pending) {
    pass.hold = {"WaitingForCertificates", "the operator is listing cert-manager's Certificates"};
    return false;
  }
  const bool absent = listing.state == State::unserved;
  pass.hold = {
      absent ? "CertManagerNotFound" : "WaitingForCertificates",
      "spec.tlsOptions.enabled: " +
          (absent ? "cert-manager is not installed; install it, or turn this off" : listing.error)};
  pass.unapplied.push_back(pass.hold->message);
  return false;
}

// A pod that is draining still starts processes, and each reads the newest certificate.
Pods pods_of(const Pass& pass, NodeType type) {
  Pods pods = type == NodeType::head ? pass.census.heads : pass.census.all_workers();
  pods.append_range(pass.census.terminating);
  std::erase_if(pods, [&](const ray::Pod* pod) {
    return pod->type != type || pod->ip.empty() || pod->phase == ray::Pod::Phase::finished;
  });
  return pods;
}

void keep(Pass& pass, const std::string& name, json::object desired) {
  const ray::Certificate* live = find(pass, name);
  // The Secret goes first.
  if (live == nullptr && pass.blocker != nullptr) return;
  if (live != nullptr && live->failed) {
    pass.unapplied.push_back(
        std::format("spec.tlsOptions.enabled: cert-manager cannot issue Certificate {}: {}", name,
                    live->message));
  }
  if (live != nullptr && live->issuing_since &&
      pass.now < *live->issuing_since + issuing_patience) {
    pass.wake_at(*live->issuing_since + issuing_patience);
    return;
  }
  const Refs<ray::Certificate>& all = pass.observed.certificates.items;
  plan_optional(pass, ray::certificates, Refs<ray::Child>(all.begin(), all.end()), name,
                std::move(desired));
}

void plan_nodes_certificate(Pass& pass, NodeType type) {
  const std::string name = ray::certificate_name(pass.cluster.meta.key.name, type);
  const ray::Certificate* live = find(pass, name);
  std::set<std::string> addresses;
  for (const ray::Pod* pod : pods_of(pass, type)) {
    addresses.insert(pod->ip);
    // kubelet refreshes a Secret's volume when the pod changes, and otherwise after a minute or so.
    if (live != nullptr && live->addresses.contains(pod->ip) && pod->certified_ip != pod->ip &&
        pod->phase == ray::Pod::Phase::pending && !pod->meta.terminating) {
      pass.annotate_pod(*pod, {{ray::annotation::certified_ip, pod->ip}});
    }
  }
  const std::string head_host = std::format("{}.{}.svc.{}", pass.head_service_name,
                                            pass.cluster.meta.key.ns, pass.settings.cluster_domain);
  keep(pass, name, ray::build_certificate(pass.cluster, type, head_host, std::move(addresses)));
}

// Only the first issue holds pods back. Later ones are awaited by the pods that need them.
void hold_until_issued(Pass& pass) {
  const std::string& cluster = pass.cluster.meta.key.name;
  const auto is_issued = [&](const std::string& name) {
    const ray::Certificate* live = find(pass, name);
    return live != nullptr && live->issued;
  };
  for (const NodeType type : {NodeType::head, NodeType::worker}) {
    std::string name = ray::certificate_name(cluster, type);
    if (is_issued(name)) continue;
    if (!is_issued(ray::authority_name(cluster))) name = ray::authority_name(cluster);
    const ray::Certificate* live = find(pass, name);
    const bool silent = live == nullptr || live->message.empty();
    pass.hold = {"WaitingForCertificates",
                 std::format("cert-manager has not issued Certificate {} yet ({})", name,
                             silent ? "if this lasts, check that it runs" : live->message)};
    return;
  }
}

}  // namespace

// When TLS is turned off the objects stay, since running pods need them.
void plan_certificates(Pass& pass) {
  if (!ray::uses_mutual_tls(pass.spec) || !can_see_certificates(pass)) return;
  for (json::object& secret : ray::build_tls_secrets(pass.cluster)) {
    ensure(pass, kube::secrets, std::move(secret));
  }
  for (json::object& issuer : ray::build_issuers(pass.cluster)) {
    ensure(pass, ray::issuers, std::move(issuer));
  }
  keep(pass, ray::authority_name(pass.cluster.meta.key.name), ray::build_authority(pass.cluster));
  plan_nodes_certificate(pass, NodeType::head);
  plan_nodes_certificate(pass, NodeType::worker);
  hold_until_issued(pass);
}

}  // namespace rayway::plan::cluster
