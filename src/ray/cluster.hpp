#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"
#include "kube/resource.hpp"
#include "ray/cluster_status.hpp"

namespace rayway::ray {

// A RayCluster as the cache keeps it.
struct Cluster {
  kube::Meta meta;
  // The RayJob or RayService that controls it, if one does.
  kube::Key owner;
  std::string_view owner_kind;
  std::int64_t generation = 0;
  std::string creation_time;
  // The kind of the RayJob or RayService that made it, if one did.
  std::string origin_kind;
  // When its deletion was asked for.
  std::optional<base::Time> deletion_time;
  std::vector<std::string> finalizers;
  base::StringMap labels;
  base::StringMap annotations;
  // Text takes a tenth of a tree's memory; `ClusterSpec` parses it for one pass.
  std::string spec_text;
  ClusterStatus status;

  static Cluster read(base::JsonView object);
  // Empty if it is not set.
  [[nodiscard]] std::string_view annotation(std::string_view key) const;
  [[nodiscard]] std::string_view label(std::string_view key) const;
  [[nodiscard]] bool is_annotated_true(std::string_view key) const;
  bool operator==(const Cluster&) const = default;
};

// The start of an object that `cluster` owns: its kind, name, namespace, labels and owner.
json::object new_child(const Cluster& cluster, const kube::Resource& resource,
                       std::string_view name, const base::StringMap& labels);

// The labels that every child of `cluster` has in KubeRay.
base::StringMap common_labels(const Cluster& cluster);

}  // namespace rayway::ray
