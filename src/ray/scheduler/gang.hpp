#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kube/meta.hpp"
#include "kube/quantity.hpp"
#include "kube/resource.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

namespace rayway::ray {

inline constexpr std::string_view gang_label = "ray.io/gang-scheduling-enabled";
inline constexpr std::string_view priority_class_label = "ray.io/priority-class-name";
inline constexpr std::string_view submitter_group_name = "submittergroup";

using Requests = std::map<std::string, kube::Quantity, std::less<>>;

// What a pod takes of a node, by Kubernetes' rules for limits, init containers and sidecars.
Requests requests_of(base::JsonView pod_spec);
json::object spell(const Requests& requests);

// The pods that are scheduled together: a RayCluster's, or those of a RayJob's cluster and its
// submitter.
struct Gang {
  // Pods that are alike.
  struct Group {
    std::string name;
    std::int64_t minimum = 1;
    // How many the cluster needs in order to start.
    std::int64_t needed = 1;
    Requests requests;
    // The pod's nodeSelector, tolerations and affinity.
    json::object placement;

    static Group of(std::string_view name, base::JsonView pod_spec);
  };

  // The object that is planned for.
  kube::Resource kind;
  kube::Meta owner;
  base::StringMap labels;
  base::StringMap annotations;
  // The RayJob that the pods work for, if any.
  std::string job;
  bool autoscales = false;
  // None while there is no cluster, or it is suspended.
  std::vector<Group> groups;
  // It starts after the others, so it needs room but must not be waited for.
  std::optional<Group> submitter;

  static Gang of(const Cluster& cluster, const ClusterSpec& spec, const Settings& settings);

  // Empty if it is not set.
  [[nodiscard]] std::string_view label(std::string_view key) const;
  // Without the submitter.
  [[nodiscard]] std::int64_t size() const;
  // With the submitter.
  [[nodiscard]] Requests requests() const;
  [[nodiscard]] json::object new_child(const kube::Resource& resource, std::string_view name) const;
};

}  // namespace rayway::ray
