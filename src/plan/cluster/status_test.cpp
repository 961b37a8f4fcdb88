#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "plan/cluster/testing.hpp"

namespace rayway::plan::cluster::testing {
namespace {

using namespace std::chrono_literals;
using Kind = Outcome::Kind;

const std::string unschedulable =
    "{status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', "
    "reason: Unschedulable, message: no GPU}]}}";

TEST(Status, ReportsKubeRaysFieldsAndThenRests) {
  Scene scene({.worker = "{replicas: 2, minReplicas: 1, numOfHosts: 1}",
               .container = "{resources: {requests: {cpu: 500m}, "
                            "limits: {cpu: 2, memory: 1Gi, nvidia.com/gpu: 1}}}"},
              {head(), worker(0), worker(1)});
  const json::value status = scene.pass().status.value().to_json();
  EXPECT_EQ(merged(status, yaml("{conditions: null, endpoints: null}")), yaml(R"(
      state: ready
      stateTransitionTimes: {ready: "2030-01-01T00:00:02Z"}
      lastUpdateTime: "2030-01-01T00:00:02Z"
      observedGeneration: 1
      desiredWorkerReplicas: 2
      minWorkerReplicas: 1
      maxWorkerReplicas: 2147483647
      readyWorkerReplicas: 2
      availableWorkerReplicas: 2
      desiredCPU: 1500m
      desiredMemory: 3Gi
      desiredGPU: "3"
      desiredTPU: "0"
      head: {podName: h, podIP: 10.1.0.1, serviceName: c-head-svc, serviceIP: 10.1.0.1})"));
  EXPECT_EQ(ray::ClusterStatus::read(status), scene.cluster.status);
  EXPECT_EQ(scene.condition("HeadPodReady").reason, "HeadPodRunningAndReady");
  EXPECT_EQ(scene.condition("RayClusterProvisioned").reason, "AllPodRunningAndReadyFirstTime");
  const Plan next = scene.pass(1h);
  EXPECT_FALSE(next.status || next.wake);
  EXPECT_EQ(summary(next.actions) + summary(next.prerequisites), "");
}

TEST(Status, EndpointsAreNodePortsOrElseTargetPorts) {
  Scene scene({.head = "{headService: {spec: {clusterIP: 10.0.0.9, ports: [{name: a, port: 1, "
                       "targetPort: 2, nodePort: 30000}, {name: b, port: 3, targetPort: web}]}}}"},
              {head(), worker(0)});
  scene.pass();
  EXPECT_EQ(scene.cluster.status.endpoints.at("a"), "30000");
  EXPECT_EQ(scene.cluster.status.endpoints.at("b"), "web");
  EXPECT_EQ(scene.cluster.status.head_service_ip, "10.0.0.9");
}

TEST(SpecNotApplied, NamesALabelThatAsksForABatchScheduler) {
  Scene scene({.metadata = "{labels: {volcano.sh/queue-name: q}}"}, {head(), worker(0)});
  scene.pass();
  EXPECT_TRUE(scene.condition("SpecNotApplied").message.contains("volcano.sh/queue-name"));
  EXPECT_EQ(scene.condition("Ready").status, "True");
}

TEST(Ready, DoesNotCountAWorkerOfAnEarlierHead) {
  const auto head_after = [](int restarts) {
    return head(
        {"{spec: {containers: [{name: r}]}, status: {containerStatuses: [{name: r, restartCount: " +
         std::to_string(restarts) + ", state: {running: {startedAt: '2030-01-01T00:00:00Z'}}}]}}"});
  };
  const auto ready_since = [](const std::string& time) {
    return "{status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '" + time +
           "'}]}}";
  };
  const std::string early = ready_since("2029-12-31T23:00:00Z");
  const std::string elsewhere = "{metadata: {annotations: {rayway.dev/head-address: 10.9.9.9}}}";
  const auto ready = [](const std::vector<json::value>& pods, base::Duration later = 2s) {
    Scene scene({}, pods);
    scene.pass(later);
    return scene.condition("Ready").status;
  };
  EXPECT_EQ(ready({head_after(1), worker(0, {early})}), "False");
  EXPECT_EQ(ready({head_after(0), worker(0, {early, elsewhere})}), "False");
  EXPECT_EQ(ready({head_after(1), worker(0, {ready_since("2030-01-01T00:00:01Z")})}), "True");
  // Clocks that disagree cannot keep a cluster unready.
  EXPECT_EQ(ready({head_after(0), worker(0, {early})}), "True");
  EXPECT_EQ(ready({head_after(1), worker(0, {early})}, 91s), "True");
}

TEST(Ready, TurnsFalseAtOnceAndNamesThePodAtFaultWhileTheStateStaysReady) {
  struct Case {
    std::vector<json::value> pods;
    std::string reason, says;
  };
  for (const Case& c : std::vector<Case>{
           {{worker(0)}, "HeadPodNotFound", "head pod"},
           {{head({unschedulable}), worker(0)},
            "HeadPodNotReady",
            "pod h is not scheduled: no GPU"},
           {{head({pending}), worker(0, {unschedulable})},
            "WorkersNotReady",
            "w0 is not scheduled"},
           {{head(), worker(0, {failed})}, "WorkersNotReady", "w0 has ended (Evicted)"},
           {{head()}, "WorkersNotReady", "0 of 1"},
           {{head({"{metadata: {deletionTimestamp: '2029-01-01T00:00:00Z'}}"}), worker(0)},
            "HeadPodTerminating",
            "node n1, which may be unreachable"},
           {{head(), head({"{metadata: {name: i}}"}), worker(0)}, "MultipleHeadPods", "h and i"}}) {
    Scene scene({}, {head(), worker(0)});
    scene.pass();
    ASSERT_EQ(scene.condition("Ready").status, "True");
    scene.set_pods(c.pods);
    scene.pass(1ms);
    const kube::Condition ready = scene.condition("Ready");
    EXPECT_EQ(ready.status, "False");
    EXPECT_EQ(ready.reason, c.reason);
    EXPECT_TRUE(ready.message.contains(c.says)) << ready.message;
    EXPECT_EQ(scene.cluster.status.state, "ready");
    EXPECT_EQ(scene.condition("RayClusterProvisioned").status, "True");
  }
}

TEST(Status, ProgressIsWrittenAtMostOnceASecond) {
  Scene scene({}, {head({pending}), worker(0, {pending})});
  ASSERT_TRUE(scene.pass().status);
  scene.set_pods({head({pending}), worker(0)});
  const Plan early = scene.pass(100ms);
  EXPECT_FALSE(early.status);
  EXPECT_EQ(early.wake, scene.now + 900ms);
  EXPECT_EQ(scene.pass(900ms).status.value().ready_workers, 1);
}

TEST(Status, AnInvalidSpecIsNamedOnceUntilItIsMended) {
  Scene scene({.worker = "{minReplicas: -1}"}, {head(), worker(0)});
  EXPECT_EQ(scene.pass().events.at(0).reason, "InvalidRayClusterSpec");
  EXPECT_EQ(scene.condition("Ready").reason, "InvalidSpec");
  EXPECT_TRUE(
      scene.condition("SpecNotApplied").message.contains("workerGroupSpecs[0].minReplicas"));
  const Plan again = scene.pass();
  EXPECT_TRUE(again.events.empty() && !again.status);
  scene.edit({});
  scene.pass();
  EXPECT_EQ(scene.condition("SpecNotApplied").status, "");
  EXPECT_EQ(scene.condition("Ready").status, "True");
}

TEST(Failures, ARefusedCreateIsReportedOnceBacksOffAndHoldsUpNothingElse) {
  Scene scene({.worker = "{replicas: 3}"}, {head()});
  std::vector<Action> actions = scene.pass().actions;
  const auto refuse = [&] {
    return scene.answer(actions, Kind::refused, actions.at(0).name + " exceeds the quota");
  };
  EXPECT_EQ(refuse().at(0).reason, "FailedToCreateWorkerPod");
  for (const base::Duration delay : {100ms, 200ms, 400ms}) {
    const Plan waiting = scene.pass(0ms);
    EXPECT_EQ(summary(waiting.actions), "");
    EXPECT_EQ(waiting.wake, scene.now + delay);
    actions = scene.pass(delay).actions;
    EXPECT_EQ(summary(actions), "+0");
    EXPECT_TRUE(refuse().empty());
  }
  EXPECT_EQ(scene.condition("ReplicaFailure").reason, "FailedCreateWorkerPod");
  EXPECT_TRUE(scene.condition("Ready").message.contains("exceeds the quota"));
  scene.set_pods({});
  EXPECT_EQ(summary(scene.pass(0ms).actions), "+head");
  scene.edit({.worker = "{replicas: 0}"});
  scene.pass(0ms);
  EXPECT_EQ(scene.condition("ReplicaFailure").status, "");
}

TEST(Failures, ManyPodsMakeOneEvent) {
  Scene scene({.worker = "{replicas: 20}"}, {head()});
  const std::vector<Event> events = scene.answer(scene.pass().actions, Kind::done);
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].reason, "CreatedWorkerPod");
  EXPECT_TRUE(events[0].message.ends_with("15 more"));
}

}  // namespace
}  // namespace rayway::plan::cluster::testing
