#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ray/pod.hpp"
#include "ray/settings.hpp"
#include "ray/spec_hash.hpp"
#include "ray/testing.hpp"
#include "ray/wait_container.hpp"

// What the operator reads from its environment, from specs and from pods.
namespace rayway::ray {
namespace {

using testing::Edits;
using testing::yaml;

base::Result<Settings> settings_of(const base::StringMap& variables, std::string_view gates = "",
                                   std::string_view resolv_conf = "") {
  return read_settings(
      [&](const std::string& name) {
        return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
      },
      gates, resolv_conf);
}

TEST(Settings, FollowKubeRaysTogglesAndGates) {
  const Settings settings =
      settings_of({{"ENABLE_PROBES_INJECTION", "False"},
                   {"ENABLE_INIT_CONTAINER_INJECTION", ""},
                   {"ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE", "true"}},
                  "RayMultiHostIndexing=false, RayCronJob=true,KubernetesWAS=false")
          .value();
  EXPECT_FALSE(settings.inject_probes);
  EXPECT_TRUE(settings.inject_init_container);
  EXPECT_TRUE(settings.head_cluster_ip);
  EXPECT_FALSE(settings.index_workers);
}

TEST(Settings, ErrorsNameTheSetting) {
  for (const char* name : {"ENABLE_LOGIN_SHELL", "CLUSTER_DOMAIN"}) {
    EXPECT_TRUE(settings_of({{name, "a b"}}).error().message.contains(name));
  }
  for (const std::string gate : {"Nonsense=true", "RayCronJob"}) {
    EXPECT_TRUE(settings_of({}, gate).error().message.contains(gate.substr(0, gate.find('='))));
  }
}

TEST(Settings, TheDomainComesFromThePodsSearchListUnlessGiven) {
  const std::string in_pod = "nameserver 10.0.0.10\nsearch ns.svc.k8s.test svc.k8s.test k8s.test\n";
  for (const auto& [text, domain] : std::map<std::string, std::string>{
           {in_pod, "k8s.test"},
           {"search svc.svc.a.test svc.a.test a.test", "a.test"},
           {"search ns.svc.a.test. svc.a.test. a.test.\r\n", "a.test"},
           {"search corp.test svc.corp.test", "cluster.local"},
           {"# " + in_pod.substr(in_pod.find("search")), "cluster.local"},
           {"", "cluster.local"}}) {
    EXPECT_EQ(settings_of({}, "", text)->cluster_domain, domain) << text;
  }
  EXPECT_EQ(settings_of({{"CLUSTER_DOMAIN", "own"}}, "", in_pod)->cluster_domain, "own");
}

std::string hash_of(const Edits& edits) {
  return spec_hash(ClusterSpec(testing::make_cluster(edits)));
}

// Running pods carry it: a new recipe needs a new `spec_hash_version`, or upgrades restart them.
TEST(SpecHash, StaysTheSameBetweenReleases) {
  EXPECT_EQ(spec_hash_version, "rayway-1");
  EXPECT_EQ(hash_of({}), "6A479FE9F752C815");
}

TEST(SpecHash, MovesOnlyWithWhatCallsForNewPods) {
  for (const Edits& same : std::vector<Edits>{
           {.metadata = "{labels: {a: b}}"},
           {.spec = "{suspend: true, upgradeStrategy: {type: Recreate}}"},
           {.worker = "{replicas: 5, minReplicas: 1, maxReplicas: 9, suspend: true, priority: 0}"},
           {.worker = "{scaleStrategy: {workersToDelete: [a]}, rayStartParams: {}}"},
           {.head = "{template: {spec: {tolerations: [{key: a}], schedulingGates: [{name: a}]}}}"},
           {.container = "{resources: {}, env: []}"}}) {
    EXPECT_EQ(hash_of(same), hash_of({})) << testing::manifest(same);
  }
  for (const Edits& other : std::vector<Edits>{{.spec = "{rayVersion: 2.55.0}"},
                                               {.head = "{rayStartParams: {a: b}}"},
                                               {.worker = "{numOfHosts: 2}"},
                                               {.container = "{image: other}"}}) {
    EXPECT_NE(hash_of(other), hash_of({})) << testing::manifest(other);
  }
  EXPECT_EQ(
      hash_of({.container =
                   "{resources: {limits: {cpu: 1, memory: 1024Mi}}, tty: false, workingDir: ''}"}),
      hash_of({.container = "{resources: {limits: {cpu: 1000m, memory: 1Gi}}}"}));
  EXPECT_NE(hash_of({.container = "{securityContext: {runAsUser: 0}}"}), hash_of({}));
  EXPECT_EQ(hash_of({.container = "{a: 1, b: 2}"}), hash_of({.container = "{b: 2, a: 1}"}));
}

TEST(Pod, SaysWhyItIsNotReadyWithoutQuotingItsOutput) {
  struct Case {
    std::string status, reason, says;
    bool fault = true;
    bool dead = false;
  };
  for (const Case& c : std::vector<Case>{
           {"phase: Pending", "Unknown", "waiting for node n1", false},
           {"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, "
            "message: no GPU}]",
            "Unschedulable", "no GPU"},
           {"containerStatuses: [{name: ray, state: {waiting: {reason: ContainerCreating}}}]",
            "ContainerCreating", "container ray", false},
           {"initContainerStatuses: [{name: i, state: {waiting: {reason: ErrImagePull, "
            "message: not found}}}]",
            "ErrImagePull", "not found"},
           {"initContainerStatuses: [{name: i, state: {terminated: {exitCode: 0}}}, {name: proxy, "
            "ready: true, state: {running: {}}}, {name: wait-gcs-ready, state: {running: {}}}]",
            "WaitingForHead", "waiting for the head", false},
           {"phase: Running, containerStatuses: [{name: ray, state: {running: {}}}]",
            "ContainersNotReady", "probes of container ray", false},
           {"phase: Running, containerStatuses: [{name: ray, state: {waiting: {reason: "
            "CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, "
            "message: SECRET}}}]",
            "CrashLoopBackOff", "exit code 137, OOMKilled"},
           {"phase: Running, containerStatuses: [{name: a, ready: true}, {name: ray, state: "
            "{terminated: {exitCode: 1, reason: Error, message: SECRET}}}]",
            "Error", "exit code 1", true, true},
           {"phase: Running, containerStatuses: [{name: a, state: {terminated: {reason: Error}}}]",
            "Error", "container a"},
           {"phase: Failed, reason: Evicted, message: low disk", "Evicted", "low disk", true, true},
           {"phase: Running, containerStatuses: [{name: ray, ready: true}], "
            "conditions: [{type: Ready, status: 'False'}]",
            "NodeNotReady", "node n1"}}) {
    const Pod pod = Pod::read(
        yaml("{spec: {nodeName: n1, restartPolicy: Never, containers: [{name: ray}]}, status: {" +
             c.status + "}}"));
    SCOPED_TRACE(c.status + "\n" + pod.obstacle.message);
    EXPECT_FALSE(pod.ready);
    EXPECT_EQ(pod.dead, c.dead);
    EXPECT_EQ(pod.obstacle.reason, c.reason);
    EXPECT_EQ(pod.obstacle.fault, c.fault);
    EXPECT_TRUE(pod.obstacle.message.contains(c.says));
    EXPECT_FALSE(pod.obstacle.message.contains("SECRET"));
  }
}

TEST(WaitLog, GivesOnlyTheLastStepAndOnlyAsPlainText) {
  EXPECT_EQ(stuck_step("Waiting for the head. a\nWaiting for the head. DNS: \x1b[2J\n"),
            "DNS: [2J");
  EXPECT_EQ(stuck_step("Waiting for the head. a\nsomething else\n"), "");
  EXPECT_EQ(stuck_step(""), "");
}

}  // namespace
}  // namespace rayway::ray
