#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

// What a head asks of its callers. The operator's grants and the gateway's reads both follow this.
namespace rayway::ray {

struct TokenSource {
  enum class Kind : std::uint8_t {
    none,
    literal,
    secret_variable,
    secret_file,
    // The head wants a token, and its pod does not say which.
    unknown,
  };

  Kind kind = Kind::none;
  std::string literal;
  std::string secret;
  std::string key;

  bool operator==(const TokenSource&) const = default;
};

struct HeadAccess {
  TokenSource token;
  // RAY_USE_TLS, if the pod spells it out.
  std::optional<bool> tls;
  // The Secret that cert-manager fills for it, which also lets a caller in; empty if none.
  std::string tls_secret;

  // Of a head that exists, and of the one that `spec` would make. What the operator makes for
  // callers is named after the cluster, which a pod's spec alone does not give.
  static HeadAccess of_pod(base::JsonView pod);
  static HeadAccess read(base::JsonView pod_spec, std::string_view cluster = {});
  static HeadAccess expect(const Cluster& cluster, const ClusterSpec& spec);
  bool operator==(const HeadAccess&) const = default;
};

// The Secret with the gateway's certificate for a head that runs Ray's TLS; empty if none is named.
std::string gateway_tls_secret(const Cluster& cluster);

}  // namespace rayway::ray
