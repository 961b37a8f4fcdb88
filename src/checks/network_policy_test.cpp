#include "checks/network_policy.hpp"

#include <gtest/gtest.h>

#include <array>

#include "ray/network_policies.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"

// What the operator's own policies let through.
namespace rayway::checks {
namespace {

using base::StringMap;

Peer pod(const std::string& ns, StringMap labels) {
  return {.ns = ns, .labels = std::move(labels), .ip = "10.0.0.9"};
}

Peer rayway_pod(const std::string& ns, const std::string& component) {
  return pod(ns,
             {{"app.kubernetes.io/name", "rayway"}, {"app.kubernetes.io/component", component}});
}

struct Isolated {
  explicit Isolated(const ray::testing::Edits& edits) : cluster(ray::testing::make_cluster(edits)) {
    ray::Settings settings;
    settings.operator_namespace = "system";
    settings.gateway.account = {"edge", "gateway"};
    const ray::ClusterSpec spec(cluster);
    head = pod("ns", ray::pod_labels(cluster, spec.head()));
    worker = pod("ns", ray::pod_labels(cluster, spec.workers().front()));
    heads.tree = ray::build_network_policy(cluster, spec, spec.head(), settings);
    workers.tree = ray::build_network_policy(cluster, spec, spec.workers().front(), settings);
  }

  [[nodiscard]] bool passes(const Peer& from, const Peer& to, int port,
                            std::string_view protocol = "TCP") const {
    const std::array<const Object*, 2> all{&heads, &workers};
    const auto at = [&](const Peer& end) { return end.ns == "ns" ? Policies(all) : Policies(); };
    return !find_block({from, to, port, protocol}, at(from), at(to));
  }

  ray::Cluster cluster;
  Peer head;
  Peer worker;
  Object heads;
  Object workers;
};

const Peer stranger = pod("ns", {{"app", "other"}});
const Peer dns = pod("kube-system", {{"k8s-app", "kube-dns"}});

TEST(OwnPolicies, LeaveRayDnsTheOperatorAndTheGatewayWorking) {
  const Isolated c({.spec = "{networkPolicy: {}}"});
  for (const Peer& node : {c.head, c.worker}) {
    EXPECT_TRUE(c.passes(c.head, node, 44'217));
    EXPECT_TRUE(c.passes(c.worker, node, 6379));
    EXPECT_TRUE(c.passes(node, dns, 53, "UDP"));
    EXPECT_TRUE(c.passes(node, pod("openshift-dns", {}), 5353, "UDP"));
    EXPECT_TRUE(c.passes(rayway_pod("system", "operator"), node, 8265));
    EXPECT_TRUE(c.passes(rayway_pod("edge", "gateway"), node, 8000));

    EXPECT_FALSE(c.passes(stranger, node, 8265));
    EXPECT_FALSE(c.passes(rayway_pod("ns", "gateway"), node, 8265));
    EXPECT_FALSE(c.passes(pod("system", {}), node, 8265));
    EXPECT_FALSE(c.passes(pod("other", *c.worker.labels), node, 6379));
    EXPECT_FALSE(c.passes(node, stranger, 80));
    EXPECT_FALSE(c.passes(node, dns, 9153));
  }
}

TEST(OwnPolicies, LetOnlyThisClustersSubmittersReachOnlyTheDashboard) {
  const Isolated c({.metadata = "{ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: j, "
                                "uid: u, controller: true}]}",
                    .spec = "{networkPolicy: {}}"});
  for (const Peer& submitter : {pod("ns", {{"rayway.dev/submits-to", "c"}}),
                                pod("ns", {{"ray.io/originated-from-crd", "RayJob"},
                                           {"ray.io/originated-from-cr-name", "j"}})}) {
    EXPECT_TRUE(c.passes(submitter, c.head, 8265));
    EXPECT_FALSE(c.passes(submitter, c.head, 6379));
  }
  EXPECT_FALSE(c.passes(pod("ns", {{"rayway.dev/submits-to", "d"}}), c.head, 8265));
}

TEST(OwnPolicies, CloseOnlyTheDirectionOfTheMode) {
  const Isolated in({.spec = "{networkPolicy: {mode: DenyAllIngress}}"});
  EXPECT_FALSE(in.passes(stranger, in.head, 80));
  EXPECT_TRUE(in.passes(in.head, stranger, 80));
  const Isolated out({.spec = "{networkPolicy: {mode: DenyAllEgress}}"});
  EXPECT_TRUE(out.passes(stranger, out.head, 80));
  EXPECT_FALSE(out.passes(out.head, stranger, 80));
}

TEST(OwnPolicies, TakeAGroupsRulesInPlaceOfTheWorkersAndAUsersDnsInPlaceOfAnyDns) {
  const Isolated c({.spec = R"(
    networkPolicy:
      worker: {egressRules: [{ports: [{port: 80}]}]}
      workerGroups:
        - groupName: g
          egressRules:
            - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
              ports: [{port: 53, protocol: UDP}])"});
  EXPECT_FALSE(c.passes(c.worker, stranger, 80));
  EXPECT_TRUE(c.passes(c.worker, dns, 53, "UDP"));
  EXPECT_FALSE(c.passes(c.worker, stranger, 53, "UDP"));
  EXPECT_TRUE(c.passes(c.head, stranger, 53, "UDP"));
}

}  // namespace
}  // namespace rayway::checks
