#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <set>
#include <string>
#include <vector>

#include "plan/cluster/epoch.hpp"
#include "plan/cluster/pass.hpp"
#include "plan/cluster/testing.hpp"
#include "ray/spec_hash.hpp"

namespace rayway::plan::cluster::testing {
namespace {

using namespace std::chrono_literals;
using Kind = Outcome::Kind;

const std::string foreign = "{metadata: {ownerReferences: [{uid: other, controller: true}]}}";
const std::string recreate = "{upgradeStrategy: {type: Recreate}}";
const std::string autoscaling = "{enableInTreeAutoscaling: true}";

json::value host(int index, int number, const std::string& patch = "{}") {
  return worker(index, {std::format("{{metadata: {{name: w{0}.{1}, labels: {{"
                                    "ray.io/worker-group-replica-name: r{0}, "
                                    "ray.io/replica-host-index: '{1}'}}}}}}",
                                    index, number),
                        patch});
}

std::string stamp(std::string_view version, std::string_view hash) {
  return std::format(
      "{{metadata: {{annotations: {{ray.io/kuberay-version: {}, "
      "ray.io/upgrade-strategy-recreate-hash: '{}'}}}}}}",
      version, hash);
}

TEST(Pods, AreMadeAndRemovedToMatchTheSpec) {
  struct Case {
    std::string story;
    Edits edits;
    std::vector<json::value> pods;
    std::string actions;
    ray::Settings settings;
  };
  const auto group = [](const char* patch) { return Edits{.worker = patch}; };
  const Edits none = group("{replicas: 0}");
  const Edits pairs = group("{replicas: 2, numOfHosts: 2}");
  const std::string unindexed = "{metadata: {labels: {ray.io/worker-group-replica-index: null}}}";
  const std::string old = stamp(ray::spec_hash_version, "old");
  const std::string current =
      stamp(ray::spec_hash_version, ray::spec_hash(ray::ClusterSpec(ray::testing::make_cluster())));
  for (const Case& c : std::vector<Case>{
           {"all start at once", group("{replicas: 2}"), {}, "+head +0 +1"},
           {"a dead head goes first", none, {head({failed})}, "-h"},
           {"a terminating head may be running", none, {head({terminating})}, ""},
           {"but not once it has ended", none, {head({terminating, failed})}, "+head"},
           {"another owner's head blocks", none, {head({foreign})}, ""},
           {"of two heads neither is picked", none, {head(), head({"{metadata: {name: i}}"})}, ""},
           {"the minimum holds", group("{replicas: 0, minReplicas: 1}"), {head()}, "+0"},
           {"the maximum holds", group("{replicas: 9, maxReplicas: 1}"), {head()}, "+0"},
           {"gaps are filled", group("{replicas: 3}"), {head(), worker(1)}, "+0 +2"},
           {"pods without an index count", {}, {head(), worker(0, {unindexed})}, ""},
           {"a stuck worker is replaced", {}, {head(), worker(0, {terminating})}, "+0"},
           {"a dead worker goes first", {}, {head(), worker(0, {failed})}, "-w0"},
           {"unready surplus goes first",
            {},
            {head(), worker(0, {pending}), worker(1), worker(2)},
            "-w0 -w2"},
           {"surplus is the autoscaler's",
            {.spec = autoscaling},
            {head(), worker(0), worker(1)},
            ""},
           {"unless told otherwise",
            {.spec = autoscaling},
            {head(), worker(0), worker(1)},
            "-w1",
            {.delete_unnamed_surplus = true}},
           {"only own workers are deleted by name",
            group("{scaleStrategy: {workersToDelete: [h, w0, w2, gone]}}"),
            {head(), worker(0), worker(1), worker(2, {foreign})},
            "-w0"},
           {"a removed group", {.spec = "{workerGroupSpecs: []}"}, {head(), worker(0)}, "-w0"},
           {"a suspended group",
            group("{suspend: true, minReplicas: 1}"),
            {head(), worker(0)},
            "-w0"},
           {"replicas are made whole", pairs, {head(), host(0, 0), host(0, 1)}, "+1.0 +1.1"},
           {"and die whole",
            pairs,
            {head(), host(0, 0), host(0, 1, failed), host(1, 0)},
            "-w0.0 -w0.1 -w1.0"},
           {"and are deleted whole",
            group("{replicas: 0, numOfHosts: 2, scaleStrategy: {workersToDelete: [w0.1]}}"),
            {head(), host(0, 0), host(0, 1)},
            "-w0.0 -w0.1"},
           {"unlabelled hosts are adopted",
            group("{numOfHosts: 2}"),
            {head(), worker(0, {unindexed}), worker(1, {unindexed})},
            ""},
           {"without the gate hosts are counted",
            pairs,
            {head(), worker(0)},
            "+1 +2 +3",
            {.index_workers = false}},
           {"edits leave pods alone", {}, {head({old}), worker(0, {old})}, ""},
           {"Recreate keeps current pods",
            {.spec = recreate},
            {head({current}), worker(0, {current})},
            ""},
           {"and takes workers first", {.spec = recreate}, {head({old}), worker(0)}, "-w0"},
           {"then the head", {.spec = recreate}, {head({old}), worker(0, {terminating})}, "-h"},
           {"and adopts KubeRay's pods",
            {.spec = recreate},
            {head({stamp("v1.7.0", "X")}), worker(0)},
            "~h"},
           {"an invalid spec leaves pods alone", group("{minReplicas: -1}"), {head({failed})}, ""},
           {"so does another manager", {.spec = "{managedBy: kueue.x-k8s.io/multikueue}"}, {}, ""},
           {"and a deletion", {"{deletionTimestamp: then}"}, {}, ""}}) {
    Scene scene(c.edits, c.pods);
    scene.settings = c.settings;
    std::vector<Action> actions = scene.pass().actions;
    std::erase_if(actions, [](const Action& action) { return action.resource != kube::pods; });
    EXPECT_EQ(summary(actions), c.actions) << c.story;
  }
}

TEST(Pods, AreDeletedByUidAndNeverByForce) {
  EXPECT_EQ(json::value(Scene({}, {head({failed})}).pass().actions.at(0).body),
            yaml("{preconditions: {uid: h}}"));
}

TEST(Pods, APassHoldsABoundedAmountWhateverTheSpecAsks) {
  for (const Edits& edits :
       std::vector<Edits>{{.worker = "{replicas: 1000}"},
                          {.worker = "{numOfHosts: 10000}"},
                          {.worker = "{replicas: 1000}",
                           .container = "{workingDir: " + std::string(200'000, 'a') + "}"}}) {
    const Plan first = Scene(edits, {head()}).pass();
    std::size_t bytes = 0;
    for (const Action& action : first.actions) bytes += base::to_text(action.body).size();
    EXPECT_GT(bytes, max_pod_bytes_per_pass / 2);
    EXPECT_LT(bytes, max_pod_bytes_per_pass * 2);
  }
}

TEST(Pods, AReplicaWhoseMakingWasInterruptedIsFinished) {
  Scene scene({.worker = "{numOfHosts: 3}"}, {head()});
  const Action last = scene.pass().actions.back();
  scene.set_pods({head(), last.body});
  EXPECT_EQ(summary(scene.pass().actions), "+c-headless +0.0 +0.1");
}

TEST(Pods, AJobsHeadStaysDownOnceProvisioned) {
  Scene scene({"{annotations: {ray.io/disable-provisioned-head-restart: 'true'}}"}, {worker(0)});
  EXPECT_EQ(summary(scene.pass().actions), "+head");
  scene.set_pods({head(), worker(0)});
  scene.pass();
  scene.set_pods({worker(0)});
  EXPECT_EQ(summary(scene.pass().actions), "");
}

// A successor must derive the names that its predecessor sent, whatever its release.
TEST(Names, StayTheSameBetweenReleases) {
  const Plan first = Scene({.worker = "{replicas: 2}"}, {}).pass();
  EXPECT_EQ(first.actions.at(0).name, "c-head-bgdbc");
  EXPECT_EQ(first.actions.at(1).name, "c-g-worker-ksnl4");
  EXPECT_EQ(first.actions.at(2).name, "c-g-worker-7k89n");
}

TEST(Names, DifferWithinAGroupAndEpochsAlwaysAdvance) {
  const PodNamer namer(ray::testing::make_cluster(), "g");
  std::set<std::string> names;
  for (int ordinal = 0; ordinal < 20'000; ++ordinal) names.insert(namer.suffix(ordinal));
  EXPECT_EQ(names.size(), 20'000);
  EXPECT_EQ(next_epoch("2030-01-01T00:00:00Z", start + 1500ms), "2030-01-01T00:00:01Z");
  EXPECT_EQ(next_epoch("2030-01-01T00:00:00Z", start - 1h), "2030-01-01T00:00:00.001000Z");
}

TEST(Names, ACreateInDoubtKeepsItsNameThroughASuspensionButNotForEver) {
  const Edits running{.worker = "{replicas: 0}"};
  Scene scene(running, {});
  const std::vector<Action> first = scene.pass().actions;
  scene.answer(first, Kind::unknown);
  for (const base::Duration pause : {base::Duration(2s), base::Duration(3min)}) {
    scene.edit({.spec = "{suspend: true}"});
    scene.pass(pause);
    scene.edit(running);
    EXPECT_EQ(scene.pass().actions.at(0).name == first.at(0).name, pause == 2s);
  }
}

TEST(Names, ACreateInDoubtKeepsItsPlaceThroughAScaleDown) {
  Scene scene({.worker = "{replicas: 2}"}, {head(), worker(0)});
  scene.answer(scene.pass().actions, Kind::unknown);
  scene.set_pods({head()});
  scene.edit({});
  EXPECT_EQ(summary(scene.pass().actions), "+1");
}

TEST(Names, AnEpochThatMayHaveMovedIsCheckedBeforeAPodIsNamed) {
  Scene scene({}, {head({pending}), worker(0)});
  scene.pass();
  const ray::Cluster stale = scene.cluster;
  scene.set_pods({head({pending}), worker(0, {pending})});
  ASSERT_TRUE(scene.pass().status);
  scene.cluster = stale;
  scene.set_pods({worker(0)});
  EXPECT_TRUE(scene.pass(1ms).status);
}

TEST(Suspension, IsRecordedFirstAndCompletesEvenIfTakenBack) {
  Scene scene({}, {head(), worker(0)});
  scene.pass();
  scene.edit({.spec = "{suspend: true}"});
  EXPECT_EQ(summary(scene.pass().actions), "");
  EXPECT_EQ(scene.condition("RayClusterSuspending").status, "True");
  scene.edit({});
  EXPECT_EQ(summary(scene.pass().actions), "-h -w0");
  scene.set_pods({worker(0, {terminating})});
  EXPECT_EQ(summary(scene.pass().actions), "");
  EXPECT_EQ(scene.cluster.status.state, "ready");
  scene.set_pods({});
  EXPECT_EQ(summary(scene.pass().actions), "");
  EXPECT_EQ(scene.cluster.status.state, "suspended");
  EXPECT_EQ(scene.condition("RayClusterSuspending").status, "False");
  EXPECT_EQ(scene.condition("RayClusterSuspended").status, "True");
  EXPECT_EQ(scene.condition("RayClusterProvisioned").status, "False");
  EXPECT_EQ(summary(scene.pass().actions), "+head +0");
  EXPECT_EQ(scene.cluster.status.state, "");
}

TEST(Crashes, PodsThatKeepDyingYoungAreReplacedMoreSlowlyAndTheCauseIsKept) {
  const std::string young = "{metadata: {creationTimestamp: '2030-01-01T00:00:00Z'}}";
  Scene scene({}, {head(), worker(0, {failed, young})});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(summary(scene.pass(10ms).actions), "-w0");
  EXPECT_EQ(summary(scene.pass(10ms).actions), "");
  EXPECT_EQ(summary(scene.pass(1s).actions), "-w0");
  EXPECT_EQ(summary(scene.pass(1s).actions), "");
  scene.set_pods({head(), worker(0, {pending})});
  scene.pass();
  EXPECT_TRUE(scene.condition("Ready").message.contains("Evicted"));
}

TEST(Joining, WorkersAreSignalledOnceDnsKnowsTheHeadAndAStuckOneIsAskedWhy) {
  const std::string waiting =
      "{spec: {volumes: [{name: rayway-signal}]}, status: {phase: Pending, "
      "initContainerStatuses: [{name: wait-gcs-ready, state: {running: {}}}]}}";
  const std::string signalled = "{metadata: {annotations: {rayway.dev/head-address: 10.1.0.1}}}";
  Scene scene({.worker = "{replicas: 2}"}, {head(), worker(0, {waiting})});
  const auto publish = [&](const char* address) {
    scene.observed.endpoints = {std::make_shared<ray::HeadEndpoints>(
        ray::HeadEndpoints{.service = "c-head-svc", .addresses = {address}})};
    return scene.pass().actions;
  };
  EXPECT_EQ(summary(publish("10.9.9.9")), "+1");
  const std::vector<Action> actions = publish("10.1.0.1");
  ASSERT_EQ(summary(actions), "~w0 +1");
  EXPECT_EQ(json::value(actions[0].body), yaml(signalled));
  EXPECT_EQ(ray::Pod::read(json::value(actions[1].body)).signal, "10.1.0.1");

  scene.set_pods({head(), worker(0, {waiting, signalled}), worker(1)});
  const std::vector<Action> asking = scene.pass(5s).actions;
  EXPECT_EQ(summary(asking), "?w0");
  scene.answer(asking, Kind::done, "Waiting for the head. DNS: x does not resolve\n");
  EXPECT_EQ(summary(scene.pass().actions), "");
  EXPECT_TRUE(scene.condition("Ready").message.contains("DNS: x does not resolve"));
}

}  // namespace
}  // namespace rayway::plan::cluster::testing
