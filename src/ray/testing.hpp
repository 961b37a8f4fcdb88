#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "kube/testing.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

// Manifests for the tests of this layer and of those above it.
namespace rayway::ray::testing {

using kube::testing::merged;
using kube::testing::yaml;

// Edits to a cluster with a head and one worker. Each is a merge patch in YAML.
struct Edits {
  std::string metadata = "{}";
  std::string spec = "{}";
  std::string head = "{}";
  std::string worker = "{}";
  // For the Ray container of both groups.
  std::string container = "{}";
};

inline json::value manifest(const Edits& edits = {}) {
  json::value group = yaml("{template: {spec: {containers: []}}}");
  group.at_pointer("/template/spec/containers")
      .as_array()
      .push_back(merged(yaml("{name: ray, image: 'ray:test'}"), yaml(edits.container)));
  json::value spec = yaml("{rayVersion: 2.54.0, workerGroupSpecs: []}");
  spec.as_object()["headGroupSpec"] = merged(group, yaml(edits.head));
  spec.at("workerGroupSpecs")
      .as_array()
      .push_back(merged(merged(group, yaml("{groupName: g, replicas: 1}")), yaml(edits.worker)));
  const json::value metadata =
      yaml("{name: c, namespace: ns, uid: c-uid, generation: 1, resourceVersion: '1'}");
  return {{"metadata", merged(metadata, yaml(edits.metadata))},
          {"spec", merged(spec, yaml(edits.spec))}};
}

inline Cluster make_cluster(const Edits& edits = {}) { return Cluster::read(manifest(edits)); }

}  // namespace rayway::ray::testing
