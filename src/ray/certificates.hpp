#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "ray/child.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

// What cert-manager is asked for: an authority for each cluster, a certificate for its head and one
// for all its workers. Names and contents are KubeRay's, so that a takeover has nothing reissued.
namespace rayway::ray {

inline constexpr kube::Resource issuers{"cert-manager.io/v1", "Issuer", "issuers"};
inline constexpr kube::Resource certificates{"cert-manager.io/v1", "Certificate", "certificates"};

inline constexpr std::string_view tls_volume_name = "ray-tls";
inline constexpr std::string_view tls_wait_container_name = "wait-for-tls-ip-san";
// The obstacle of a pod in which that container is running.
inline constexpr std::string_view waiting_for_certificate = "WaitingForCertificate";

namespace annotation {
inline constexpr std::string_view certified_ip = "rayway.dev/certified-ip";
}

// A Certificate as the cache keeps it.
struct Certificate : Child {
  // Its Secret has been filled, perhaps for an earlier spec.
  bool issued = false;
  // The addresses that the Secret is known to name.
  std::set<std::string> addresses;
  std::optional<base::Time> issuing_since;
  // cert-manager has given up for now.
  bool failed = false;
  // Why it is not ready, in cert-manager's words; empty if that has said nothing.
  std::string message;

  static Certificate read(base::JsonView object);
  bool operator==(const Certificate&) const = default;
};

bool uses_mutual_tls(const ClusterSpec& spec);

std::string authority_name(std::string_view cluster);
std::string certificate_name(std::string_view cluster, NodeType type);
std::string tls_secret_name(std::string_view cluster, NodeType type);

std::vector<json::object> build_issuers(const Cluster& cluster);
// Empty ones for cert-manager to fill. Those that it makes itself would outlive the cluster.
std::vector<json::object> build_tls_secrets(const Cluster& cluster);
json::object build_authority(const Cluster& cluster);
// Ray dials its nodes by address, so each pod's must be among `addresses`.
json::object build_certificate(const Cluster& cluster, NodeType type, std::string_view head_host,
                               std::set<std::string> addresses);

}  // namespace rayway::ray
