#include "ray/validation.hpp"

#include <gtest/gtest.h>

#include <format>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "ray/testing.hpp"

namespace rayway::ray {
namespace {

using testing::Edits;

std::vector<Problem> problems_of(const json::value& manifest, const Settings& settings = {}) {
  const Cluster cluster = Cluster::read(manifest);
  return validate(cluster, ClusterSpec(cluster), settings);
}

TEST(Validation, NamesTheFieldAtFaultAndAcceptsItsValidTwin) {
  struct Case {
    std::string field;
    Edits invalid, valid;
    Problem::Kind kind = Problem::Kind::spec;
  };
  const std::string group = "spec.workerGroupSpecs[0].";
  const std::string env = "spec.headGroupSpec.template.spec.containers[0].env";
  const std::string scaling = "{enableInTreeAutoscaling: true}";
  const std::string v2 = "{enableInTreeAutoscaling: true, autoscalerOptions: {version: v2}}";
  const std::string v2_env = "{env: [{name: RAY_enable_autoscaler_v2, value: '1'}]}";
  const std::string restarts = "{template: {spec: {restartPolicy: Always}}}";
  const std::string sidecar = "{template: {spec: {containers: [{name: r}, {name: autoscaler}]}}}";
  const std::string recreate = "{upgradeStrategy: {type: Recreate}}";
  const auto named = [](std::size_t size) {
    return Edits{"{name: " + std::string(size, 'a') + "}"};
  };
  const auto worker = [](const char* patch) { return Edits{.worker = patch}; };
  const auto spec = [](const char* patch) { return Edits{.spec = patch}; };
  const auto with_ports = [](std::size_t count) {
    return Edits{.container =
                     "{ports: [" +
                     base::join(std::vector<std::string>(count, "{containerPort: 1}"), ",") + "]}"};
  };
  for (const Case& c : std::vector<Case>{
           {"metadata.name", named(54), named(53), Problem::Kind::metadata},
           {"metadata.name", {"{name: 1a}"}, {"{name: a1}"}, Problem::Kind::metadata},
           {"spec.headGroupSpec.template.spec.containers", spec("{headGroupSpec: null}")},
           {group + "template.spec.containers", worker("{template: {spec: {containers: []}}}")},
           {"spec.workerGroupSpecs", worker("{replicas: 2147483647, numOfHosts: 4}"),
            worker("{replicas: 2147483647, maxReplicas: 9}")},
           {group + "minReplicas", worker("{minReplicas: -1}"), worker("{minReplicas: 0}")},
           {group + "maxReplicas", worker("{maxReplicas: -1}"), worker("{maxReplicas: 0}")},
           {group + "minReplicas", worker("{minReplicas: 3, maxReplicas: 2}"),
            worker("{minReplicas: 2, maxReplicas: 2}")},
           {group + "template.spec.containers", worker("{template: {spec: {containers: [ray]}}}")},
           {group + "template.spec.initContainers",
            worker("{template: {spec: {initContainers: {name: x}}}}")},
           {group + "template.spec.containers[0].args",
            worker("{template: {spec: {containers: [{args: [1]}]}}}")},
           {group + "template.metadata.labels", worker("{template: {metadata: {labels: {a: 1}}}}")},
           {"spec.headGroupSpec.headService.metadata.name",
            {.head = "{headService: {metadata: {name: 'x/status'}}}"}},
           {"spec.headGroupSpec.headService.metadata.name",
            {.head = "{headService: {metadata: {name: c-headless}}}", .worker = "{numOfHosts: 2}"},
            {.head = "{headService: {metadata: {name: c-headless}}}"}},
           {"spec.headGroupSpec", with_ports(max_head_ports + 1), with_ports(max_head_ports)},
           {group + "numOfHosts", worker("{numOfHosts: 0}"), worker("{numOfHosts: 4}")},
           {group + "groupName", worker("{groupName: a_b}"), worker("{groupName: A.b}")},
           {group + "rayStartParams.num-cpus",
            worker("{resources: {x: '1'}, rayStartParams: {num-cpus: '1'}}"),
            worker("{resources: {}, rayStartParams: {num-cpus: '1'}}")},
           {group + "resources.x", worker("{resources: {x: 1+}}"), worker("{resources: {x: 1Gi}}")},
           {group + "resources.x", worker("{resources: {x: '-1'}}"),
            worker("{resources: {x: '0'}}")},
           {group + "rayStartParams.labels", worker("{rayStartParams: {labels: a=b}}")},
           {group + "labels.a", worker("{labels: {a: b; c}}"), worker("{labels: {a: b}}")},
           {group + "template.spec.restartPolicy",
            {.spec = v2, .worker = restarts},
            {.spec = scaling, .worker = restarts}},
           {"spec.headGroupSpec.template.spec.containers",
            {.spec = scaling, .head = sidecar},
            {.head = sidecar}},
           {group + "template.spec.initContainers",
            worker("{template: {spec: {initContainers: [{name: wait-gcs-ready}]}}}")},
           {group + "suspend",
            {.spec = scaling, .worker = "{suspend: true}"},
            worker("{suspend: true}")},
           {group + "idleTimeoutSeconds",
            {.spec = scaling, .worker = "{idleTimeoutSeconds: 1}"},
            {.spec = scaling, .worker = "{idleTimeoutSeconds: 1}", .container = v2_env}},
           {group + "idleTimeoutSeconds",
            {.spec = v2, .worker = "{idleTimeoutSeconds: -1}"},
            {.spec = v2, .worker = "{idleTimeoutSeconds: 0}"}},
           {"spec.rayVersion",
            {.spec = v2, .worker = "{priority: 1}"},
            {.spec = "{rayVersion: 2.56.0, " + v2.substr(1), .worker = "{priority: 1}"}},
           {group + "priority",
            {.spec = "{rayVersion: 2.56.0}", .worker = "{priority: 1}"},
            worker("{priority: 0}")},
           {env + "[RAY_enable_autoscaler_v2]", {.container = v2_env}},
           {env + "[RAY_enable_autoscaler_v2]",
            {.spec = v2, .container = v2_env},
            {.spec = scaling, .container = v2_env}},
           {"spec.autoscalerOptions.idleTimeoutSeconds",
            spec("{autoscalerOptions: {idleTimeoutSeconds: -1}}"),
            spec("{autoscalerOptions: {idleTimeoutSeconds: 0}}")},
           {"spec.autoscalerOptions.env[KUBERAY_GEN_AUTOSCALER_START_CMD]",
            spec("{autoscalerOptions: {env: [{name: KUBERAY_GEN_AUTOSCALER_START_CMD}]}}"),
            spec("{autoscalerOptions: {env: [{name: A}]}}")},
           {"spec.upgradeStrategy.type",
            {"{labels: {ray.io/originated-from-crd: RayJob}}", recreate},
            {.spec = recreate}},
           {"spec.rayVersion", spec("{authOptions: {mode: token}, rayVersion: 2.9.0}"),
            spec("{authOptions: {mode: token}, rayVersion: 2.52.0.dev0}")},
           {"spec.rayVersion", spec("{authOptions: {}, rayVersion: nightly}"),
            spec("{authOptions: {mode: disabled}, rayVersion: nightly}")},
           {env + "[RAY_REDIS_ADDRESS]", {.container = "{env: [{name: RAY_REDIS_ADDRESS}]}"}},
           {"spec.headGroupSpec.rayStartParams.redis-username",
            {.head = "{rayStartParams: {redis-username: u}}"}}}) {
    const auto problems = problems_of(testing::manifest(c.invalid));
    EXPECT_EQ(problems.size(), 1) << c.field;
    for (const Problem& problem : problems) {
      EXPECT_EQ(problem.field, c.field);
      EXPECT_EQ(problem.kind, c.kind) << c.field;
    }
    for (const Problem& problem : problems_of(testing::manifest(c.valid))) {
      ADD_FAILURE() << "the twin of " << c.field << " is refused: " << problem.text();
    }
  }
}

TEST(Validation, RefusesGroupsThatShareANameOrAreTooMany) {
  json::value manifest = testing::manifest();
  json::array& groups = manifest.at_pointer("/spec/workerGroupSpecs").as_array();
  groups.push_back(json::value(groups[0]));
  EXPECT_EQ(problems_of(manifest).at(0).field, "spec.workerGroupSpecs[1].groupName");
  groups.resize(max_worker_groups + 1);
  EXPECT_EQ(problems_of(manifest).at(0).field, "spec.workerGroupSpecs");
}

TEST(Validation, SuspendingAGroupNeedsItsGate) {
  const json::value manifest = testing::manifest({.worker = "{suspend: true}"});
  EXPECT_TRUE(problems_of(manifest, {.allow_deletion_policies = false})
                  .at(0)
                  .message.contains("RayJobDeletionPolicy"));
}

}  // namespace
}  // namespace rayway::ray
