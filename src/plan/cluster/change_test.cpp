#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "plan/cluster/testing.hpp"
#include "ray/drift.hpp"
#include "ray/pod_builder.hpp"
#include "ray/spec_hash.hpp"

namespace rayway::plan::cluster::testing {
namespace {

using namespace std::chrono_literals;

const std::string unready = "{status: {conditions: null}}";
const std::string unhooked = "{spec: {containers: [{name: ray, image: 'ray:test'}]}}";
const std::string draining =
    "{metadata: {annotations: {rayway.dev/drain-until: '2030-01-01T00:01:00Z'}}}";

Edits rolling(std::string_view step, int replicas, int hosts = 1) {
  return {
      .metadata = std::format("{{annotations: {{rayway.dev/roll-workers: '{}'}}}}", step),
      .worker = std::format("{{replicas: {}, numOfHosts: {}, rayStartParams: {{num-cpus: '2'}}}}",
                            replicas, hosts)};
}

// A patch that gives a pod the annotations and the spec of one made from `edits`.
std::string made_from(const Edits& edits, ray::NodeType type) {
  const ray::Cluster cluster = ray::testing::make_cluster(edits);
  const ray::ClusterSpec spec(cluster);
  const ray::Group& group = type == ray::NodeType::head ? spec.head() : spec.workers().at(0);
  const json::value made = ray::build_pod(cluster, spec, group, "c-head-svc", {});
  return base::to_text({{"metadata", {{"annotations", made.at_pointer("/metadata/annotations")}}},
                        {"spec", made.at("spec")}});
}

json::value own_head(const std::string& patch = "{}") {
  static const std::string made = made_from({}, ray::NodeType::head);
  return head({made, patch});
}

json::value old(int index, const std::string& patch = "{}", const std::string& more = "{}") {
  static const std::string made = made_from({}, ray::NodeType::worker);
  return worker(index, {made, patch, more});
}

json::value fresh(int index, const std::string& patch = "{}") {
  static const std::string made = made_from(rolling("1", 1), ray::NodeType::worker);
  return worker(index, {made, patch});
}

std::string as_host(int index, int number) {
  return std::format(
      "{{metadata: {{name: w{0}.{1}, labels: {{ray.io/worker-group-replica-name: r{0}, "
      "ray.io/replica-host-index: '{1}'}}}}}}",
      index, number);
}

kube::Condition outdated(const Scene& scene) {
  return scene.condition(ray::condition::pods_outdated);
}

TEST(Roll, TakesTheNextStep) {
  struct Case {
    std::string story;
    Edits edits;
    std::vector<json::value> workers;
    std::string actions;
  };
  const std::string before = "{metadata: {name: before}}";
  const std::string overdue = "{metadata: {deletionTimestamp: '2029-01-01T00:00:00Z'}}";
  const std::string just_ready =
      "{status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: "
      "'2030-01-01T00:00:01Z'}]}}";
  for (const Case& c : std::vector<Case>{
           {"one at a time", rolling("1", 3), {old(0), old(1), old(2)}, "-w2"},
           {"a share is rounded up", rolling("34%", 3), {old(0), old(1), old(2)}, "-w2 -w1"},
           {"zero pauses", rolling("0", 2), {old(0), old(1)}, ""},
           {"the replacement comes at once", rolling("1", 2), {old(0), old(1, terminating)}, "+1"},
           {"it must be ready", rolling("1", 2), {old(0), fresh(1, unready)}, ""},
           {"and stay so", rolling("1", 2), {old(0), fresh(1, just_ready)}, ""},
           {"the drain must end",
            rolling("1", 2),
            {old(0), fresh(1), old(1, terminating, before)},
            ""},
           {"unless its node is lost",
            rolling("1", 2),
            {old(0), fresh(1), old(1, overdue, before)},
            "-w0"},
           {"a broken worker goes first", rolling("1", 2), {old(0, unready), old(1)}, "-w0"},
           {"unready ones may be busy", rolling("1", 2), {old(0, unready), old(1, unready)}, "-w1"},
           {"pending ones are not", rolling("1", 2), {old(0, pending), old(1, pending)}, "-w1 -w0"},
           {"a scale-down counts", rolling("1", 2), {old(0), old(1), old(2)}, "-w2"},
           {"a replica goes whole",
            rolling("1", 2, 2),
            {old(0, as_host(0, 0)), old(0, as_host(0, 1)), old(1, as_host(1, 0)),
             old(1, as_host(1, 1))},
            "+c-headless -w1.0 -w1.1"},
           {"without a hook it is drained first",
            rolling("1", 2),
            {old(0), old(1, unhooked)},
            "~w1"},
           {"and keeps its place", rolling("1", 2), {old(0), old(1, unhooked, draining)}, ""},
           {"all done", rolling("1", 2), {fresh(0), fresh(1)}, ""},
       }) {
    std::vector<json::value> pods = c.workers;
    pods.push_back(own_head());
    EXPECT_EQ(summary(Scene(c.edits, pods).pass().actions), c.actions) << c.story;
  }
}

TEST(Roll, IsOfferedByAConditionThatGoesWithTheLastOldPod) {
  Edits edits = rolling("0", 2);
  Scene scene(edits, {own_head(), old(0), fresh(1)});
  scene.pass();
  EXPECT_EQ(outdated(scene).reason, "SpecChanged");
  EXPECT_TRUE(outdated(scene).message.starts_with("1 of 2 pods of group g differ from the spec"));
  EXPECT_TRUE(outdated(scene).message.contains("rayway.dev/roll-workers=1"));

  scene.edit(rolling("1", 2));
  const Plan step = scene.pass();
  EXPECT_EQ(outdated(scene).reason, "Rolling");
  EXPECT_EQ(step.actions.at(0).body.at("gracePeriodSeconds"), 600);

  scene.set_pods({own_head(), fresh(0), fresh(1)});
  scene.pass();
  EXPECT_EQ(outdated(scene).type, "");
}

TEST(Roll, IsHeldByAnotherRayOrAHeadThatIsNotReady) {
  Edits edits = rolling("1", 1);
  Scene waiting(edits, {own_head(unready), old(0)});
  EXPECT_EQ(summary(waiting.pass().actions), "");
  EXPECT_TRUE(outdated(waiting).message.contains("the head is not ready"));

  edits.container = "{image: 'rayproject/ray:2.55.0'}";
  Scene mixing(edits, {own_head(), old(0)});
  EXPECT_EQ(summary(mixing.pass().actions), "");
  EXPECT_EQ(outdated(mixing).reason, "RollHeld");
  EXPECT_TRUE(outdated(mixing).message.contains("Ray 2.55.0 and the head runs 2.54.0"));
  EXPECT_TRUE(outdated(mixing).message.contains("head pod h differs"));
}

TEST(Roll, OnlyStampsThePodsOfAnotherOperator) {
  const std::vector<json::value> pods{head({unhooked}), worker(0, {unhooked})};
  Scene scene({}, pods);
  scene.edit({});
  EXPECT_EQ(summary(scene.pass().actions), "");
  scene.edit({.metadata = rolling("1", 1).metadata});
  EXPECT_EQ(summary(scene.pass().actions), "~w0 ~h");
  EXPECT_EQ(outdated(scene).type, "");
}

TEST(Roll, WaitsWhileAnAdoptedHeadLacksTheSpecsToken) {
  Edits edits = rolling("1", 2);
  edits.spec = "{authOptions: {mode: token}}";
  Scene scene({}, {head({unhooked}), worker(0, {unhooked}), worker(1)});
  scene.edit(edits);
  EXPECT_EQ(summary(scene.pass().actions), "") << "neither stamped nor rolled";
  scene.pass();
  EXPECT_TRUE(outdated(scene).message.contains("the head's token"));
}

TEST(Roll, ThatIsMistypedStopsNoUpkeep) {
  Scene scene(rolling("true", 1), {own_head(failed), old(0)});
  EXPECT_EQ(summary(scene.pass().actions), "-h");
  scene.pass();
  EXPECT_TRUE(scene.condition("SpecNotApplied").message.contains("rayway.dev/roll-workers"));
}

TEST(Drain, IsAsShortAsTheTimeoutIsNow) {
  Scene scene({.metadata = "{annotations: {rayway.dev/worker-drain-timeout: '0'}}",
               .worker = "{replicas: 0}"},
              {own_head(), fresh(0)});
  EXPECT_EQ(scene.pass().actions.at(0).body.at("gracePeriodSeconds"), 30);
}

TEST(Budget, DoesNotCountAServicesWorkersThatNeverServe) {
  const std::string young = "{metadata: {creationTimestamp: '2030-01-01T00:00:00Z'}}";
  Scene scene({.metadata = "{labels: {ray.io/originated-from-crd: RayService}, "
                           "annotations: {rayway.dev/disruption-budget: '1'}}",
               .worker = "{replicas: 4}"},
              {own_head(), old(0), old(1), old(2, unready), old(3, unready, young)});
  const Plan plan = scene.pass();
  const auto budget = std::ranges::find(plan.actions, "c-workers", &Action::name);
  ASSERT_NE(budget, plan.actions.end());
  EXPECT_EQ(budget->body.at("spec").at("minAvailable"), 2);
}

TEST(Recreate, WaitsUntilNewPodsCanBeMade) {
  Scene scene({.spec = "{upgradeStrategy: {type: Recreate}, networkPolicy: {mode: DenyAll}}"},
              {own_head(), old(0)});
  scene.settings.allow_network_policies = true;
  scene.observed.network_policies.state = Listing<ray::Child>::State::failing;
  EXPECT_EQ(summary(scene.pass().actions), "");
  scene.observed.network_policies.state = Listing<ray::Child>::State::listed;
  EXPECT_TRUE(summary(scene.pass().actions).contains("-w0"));
}

TEST(Recreate, IgnoresWhatKueueWritesAndTakesTheFormerHash) {
  const Edits admitted{.spec = "{upgradeStrategy: {type: Recreate}}",
                       .worker = "{template: {metadata: {labels: {kueue.x-k8s.io/podset: g}}}}"};
  const std::string former =
      std::format("{{metadata: {{annotations: {{ray.io/upgrade-strategy-recreate-hash: '{}'}}}}}}",
                  ray::spec_hash(ray::ClusterSpec(ray::testing::make_cluster(admitted))));
  EXPECT_EQ(summary(Scene(admitted, {own_head(former), old(0)}).pass().actions), "");
}

class OperatorsDrain : public ::testing::Test {
 protected:
  Plan answer(const Plan& asked, ray::HeadAnswer reply) {
    remember(scene.observed.memory, asked.questions.at(0), std::move(reply), scene.now);
    return scene.pass(5s);
  }

  const std::string timed = "{annotations: {rayway.dev/worker-drain-timeout: 58s}}";
  Scene scene{{.metadata = timed}, {own_head(), old(0, unhooked, draining)}};
};

TEST_F(OperatorsDrain, BeginsOnlyWhenAskedFor) {
  const std::vector<json::value> pods{own_head(), old(0, unhooked)};
  for (Edits edits : {Edits{.worker = "{replicas: 0}"}, Edits{.spec = "{workerGroupSpecs: []}"}}) {
    EXPECT_EQ(summary(Scene(edits, pods).pass().actions), "-w0");
    edits.metadata = timed;
    const Plan plan = Scene(edits, pods).pass();
    EXPECT_EQ(json::value(plan.actions.at(0).body), yaml(draining));
    EXPECT_TRUE(plan.questions.empty()) << "the deadline is stored first";
  }
}

TEST_F(OperatorsDrain, EndsWhenTheNodeHasGoneEvenIfItIsWantedAgain) {
  Plan plan = answer(scene.pass(), {.details = yaml("{told: {ab: true}}").as_object()});
  EXPECT_EQ(summary(plan.actions), "");
  EXPECT_EQ(plan.questions.at(0).details.at("told"), yaml("{ab: true}"));
  plan = answer(plan, {.details = yaml("{drained: {w0: true}}").as_object()});
  EXPECT_EQ(summary(plan.actions), "-w0");
  EXPECT_TRUE(plan.questions.empty());
}

TEST_F(OperatorsDrain, EndsAtItsDeadlineIfTheHeadIsSilent) {
  const Plan waiting = answer(scene.pass(), {.silence = "timed out"});
  EXPECT_EQ(summary(waiting.actions), "");
  EXPECT_EQ(waiting.wake, start + 1min);
  const Plan late = scene.pass(1min);
  EXPECT_EQ(summary(late.actions), "-w0");
  EXPECT_TRUE(late.actions.at(0).note.ends_with("timed out"));
}

TEST_F(OperatorsDrain, OutlastsTheHeadUnderFaultTolerance) {
  Scene tolerant(
      {.metadata = timed, .spec = "{gcsFaultToleranceOptions: {redisAddress: 'r:6379'}}"},
      {own_head(terminating), old(0, unhooked, draining)});
  tolerant.cluster.finalizers = {"ray.io/gcs-ft-redis-cleanup-finalizer"};
  const Plan plan = tolerant.pass();
  EXPECT_EQ(summary(plan.actions), "");
  EXPECT_EQ(tolerant.condition("Ready").reason, "HeadPodTerminating");
  EXPECT_EQ(summary(tolerant.pass(1min).actions), "-w0");
}

TEST_F(OperatorsDrain, HoldsUpNeitherASuspensionNorAClusterWithoutAHead) {
  Scene headless({.metadata = timed}, {own_head(terminating), old(0, unhooked, draining)});
  EXPECT_EQ(summary(headless.pass().actions), "-w0");
  scene.edit({.metadata = timed, .spec = "{suspend: true}"});
  scene.pass();
  const Plan plan = scene.pass();
  EXPECT_EQ(summary(plan.actions), "-h -w0");
  EXPECT_FALSE(plan.actions.at(1).body.contains("gracePeriodSeconds"));
}

// Pods start, drain and vanish at random, some deletes are lost, and the operator forgets all.
TEST(Roll, NeverTakesMoreThanItsShareAndEnds) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const int replicas = 1 + static_cast<int>(random() % 5);
    const int hosts = 1 + static_cast<int>(random() % 2);
    const int step = 1 + static_cast<int>(random() % 2);
    std::map<std::string, ray::Pod> pods{{"h", ray::Pod::read(own_head())}};
    for (int place = 0; place < replicas * hosts; ++place) {
      const int index = place / hosts;
      const ray::Pod made = ray::Pod::read(old(index, as_host(index, place % hosts)));
      pods[made.name()] = made;
    }
    Scene scene(rolling(std::to_string(step), replicas, hosts), {});
    int created = 0;
    for (int round = 0; round < 120; ++round) {
      scene.observed.pods.clear();
      for (const auto& [name, each] : pods) {
        scene.observed.pods.push_back(std::make_shared<ray::Pod>(each));
      }
      if (random() % 8 == 0) scene.observed.memory = {};
      const bool lost = random() % 4 == 0;
      for (const Action& action : scene.pass().actions) {
        if (action.resource != kube::pods) continue;
        if (action.verb == Action::Verb::create) {
          created +=
              pods.emplace(action.name, ray::Pod::read(json::value(action.body))).second ? 1 : 0;
        } else if (!lost) {
          pods.at(action.name).meta.terminating = true;
          pods.at(action.name).deletion_deadline = scene.now + 10min;
        }
      }
      int up = 0;
      std::set<std::string> leaving;
      for (const auto& [name, each] : pods) {
        if (each.meta.terminating) leaving.insert(each.replica_name);
        up += each.type == ray::NodeType::worker && each.ready && !each.meta.terminating ? 1 : 0;
      }
      ASSERT_GE(up, (replicas - step) * hosts) << "seed " << seed;
      ASSERT_LE(std::ssize(leaving), step) << "seed " << seed;
      std::erase_if(pods, [&](const auto& each) {
        return each.second.meta.terminating && random() % 3 == 0;
      });
      for (auto& [name, each] : pods) {
        if (random() % 3 != 0) continue;
        each.phase = ray::Pod::Phase::running;
        each.ready = true;
      }
    }
    EXPECT_EQ(created, replicas * hosts) << "seed " << seed;
    EXPECT_EQ(outdated(scene).type, "") << "seed " << seed;
  }
}

}  // namespace
}  // namespace rayway::plan::cluster::testing
