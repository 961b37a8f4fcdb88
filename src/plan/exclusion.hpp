#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"

// Whether a running KubeRay could act on an object at the same time as this operator.
namespace rayway::plan::exclusion {

// A pod that may run KubeRay, as the cache keeps it.
struct OperatorPod {
  kube::Meta meta;
  bool finished = false;
  std::string account;
  base::StringMap flags;
  // Where its --config file comes from; empty if that is no ConfigMap.
  std::string config_map;
  std::string config_key;

  static OperatorPod read(base::JsonView object);
  [[nodiscard]] bool has_config() const;
  bool operator==(const OperatorPod&) const = default;
};

// A Lease with KubeRay's name, as the cache keeps it.
struct Election {
  kube::Meta meta;
  // The host name in a holder's identity of KubeRay's form, HOST_UUID; else empty.
  std::string host;
  base::Time renewed;
  base::Duration life{};

  static Election read(base::JsonView object);
  [[nodiscard]] bool is_held(base::Time now) const;
  bool operator==(const Election&) const = default;
};

// What an operator acts on, and what it waits for first.
struct Remit {
  // None means all.
  std::vector<std::string> namespaces;
  // Empty without an election.
  std::string lease_namespace;
};

struct Rival {
  // Its pod, or for one that is known only by its Lease, that namespace and its host.
  kube::Key name;
  bool has_pod = true;
  // Its pod's service account.
  kube::Key account;
  // An error says why it is unknown.
  base::Result<Remit> remit;
};

// `config_map` is what the pod's field of that name leads to; it is read only if it has a config.
Rival rival_in(const OperatorPod& pod, const base::Result<json::value>& config_map);
// `pod` is what the holder's own pod shows, if it was found.
Rival holder_of(const Election& election, std::optional<Rival> pod);

struct Conflict {
  // None means all.
  std::vector<std::string> namespaces;
  // With the fix.
  std::string cause;

  [[nodiscard]] std::string refusal() const;
};

// Nothing if the rival keeps to other namespaces or to our Lease.
std::optional<Conflict> find_conflict(const Remit& ours, const Rival& rival);

// The path and body that ask whether `account` has KubeRay's rights in `ns`, or if that is empty,
// everywhere.
std::pair<std::string, std::string> rights_review(const kube::Key& account, const std::string& ns);

}  // namespace rayway::plan::exclusion
