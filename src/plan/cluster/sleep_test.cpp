#include "ray/sleep.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "plan/cluster/testing.hpp"
#include "ray/activity.hpp"

namespace rayway::plan::cluster::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using Presence = Callers::Presence;

const std::string record(ray::annotation::asleep_since);
const std::string after_a_minute = "{annotations: {rayway.dev/sleep-after: 1m}}";

// A cluster among an API server, a head and a gateway that all answer at once.
struct Sleeper : Scene {
  explicit Sleeper(const Edits& edits = {.metadata = after_a_minute})
      : Scene(edits, {head(), worker(0)}) {
    settings.gateway.account = {"system", "gateway"};
    observed.callers.presence = Presence::none;
  }

  void step() {
    if (reads_lease) observed.callers.read_at = now + 500ms;
    const Plan next = pass(1s);
    for (const Action& action : next.actions) carry_out(action);
    answer(next.prerequisites, Outcome::Kind::done);
    answer(next.actions, Outcome::Kind::done);
    for (const ray::HeadQuestion& question : next.questions) {
      remember(observed.memory, question, {.silence = silence, .details = activity.to_json()}, now);
    }
  }

  void carry_out(const Action& action) {
    if (action.resource == kube::pods && action.verb == Action::Verb::create) ++made;
    if (action.resource == kube::pods && action.verb == Action::Verb::remove) {
      std::erase_if(observed.pods, [&](const auto& each) { return each->name() == action.name; });
    }
    if (action.resource != ray::clusters) return;
    const json::value body = action.body;
    const std::string since = base::JsonView(body)["metadata"]["annotations"][record].string();
    cluster.annotations[record] = since;
    if (since.empty()) cluster.annotations.erase(record);
    ++cluster.meta.version;
  }

  // How long it took for `done` to hold, or the limit.
  base::Duration run(const std::function<bool()>& done, base::Duration limit = 3min) {
    const base::Time from = now;
    while (!done() && now < from + limit) step();
    return now - from;
  }
  base::Duration close() {
    return run([&] { return is_closed(); });
  }
  void fall_asleep() {
    run([&] { return condition(ray::condition::ready).reason == "Asleep"; });
  }
  [[nodiscard]] bool is_closed() const { return cluster.annotations.contains(record); }
  [[nodiscard]] std::string message() const { return condition(ray::condition::asleep).message; }

  ray::Activity activity;
  std::string silence;
  bool reads_lease = true;
  int made = 0;
};

struct Disturbance {
  std::string message;
  std::function<void(Sleeper&)> begin;
};

const std::vector<Disturbance> disturbances{
    {"actor a keeps it awake", [](Sleeper& s) { s.activity.user = "actor a"; }},
    {"a connection through the gateway keeps",
     [](Sleeper& s) { s.observed.callers.presence = Presence::certain; }},
    {"a connection through the gateway keeps",
     [](Sleeper& s) { s.observed.callers.presence = Presence::possible; }},
    {"RayJob j keeps", [](Sleeper& s) { s.observed.open_job = "j"; }},
    {"does not say what runs: refused", [](Sleeper& s) { s.silence = "refused"; }},
    {"Lease cannot be read: 403",
     [](Sleeper& s) { s.observed.callers = {.presence = Presence::unreadable, .error = "403"}; }},
    {"pod w0 is terminating", [](Sleeper& s) { s.set_pods({head(), worker(0, {terminating})}); }},
    {"the head is not ready",
     [](Sleeper& s) { s.set_pods({head({"{status: {conditions: []}}"}), worker(0)}); }},
};

TEST(Sleep, ComesAfterTheLimitAndThenCausesNoWrites) {
  Sleeper scene;
  const base::Duration idle = scene.close();
  EXPECT_GE(idle, 60s);
  EXPECT_LE(idle, 64s);
  EXPECT_EQ(scene.observed.pods.size(), 2);
  scene.fall_asleep();
  EXPECT_TRUE(scene.observed.pods.empty());
  EXPECT_EQ(scene.condition(ray::condition::ready).reason, "Asleep");
  EXPECT_EQ(scene.condition(ray::condition::asleep).status, "True");
  EXPECT_EQ(scene.condition(ray::condition::suspended).status, "False");
  EXPECT_EQ(scene.condition(ray::condition::provisioned).status, "False");

  const std::uint64_t version = scene.cluster.meta.version;
  scene.observed.memory = {};
  scene.observed.callers = {};
  scene.run([] { return false; }, 10s);
  EXPECT_EQ(scene.cluster.meta.version, version);
  EXPECT_EQ(scene.made, 0);
}

TEST(Sleep, AnyUseOrDoubtKeepsAClusterUp) {
  for (const auto& [message, begin] : disturbances) {
    Sleeper scene;
    begin(scene);
    scene.close();
    EXPECT_FALSE(scene.is_closed()) << message;
    EXPECT_THAT(scene.message(), HasSubstr(message));
  }
}

TEST(Sleep, AnyUseOrDoubtAfterTheGatewayClosesOpensItAgain) {
  std::vector<Disturbance> cases = disturbances;
  cases.push_back({"a job came and went", [](Sleeper& s) { s.activity.history = "1"; }});
  cases.push_back({"the operator restarted", [](Sleeper& s) { s.observed.memory = {}; }});
  for (const auto& [message, begin] : cases) {
    Sleeper scene;
    scene.close();
    begin(scene);
    scene.run([] { return false; }, 50s);
    EXPECT_FALSE(scene.is_closed()) << message;
    EXPECT_EQ(scene.observed.pods.size(), 2) << message;
  }
}

TEST(Sleep, WaitsForClaimsThatWereReadAfterRaysAnswer) {
  Sleeper scene;
  scene.close();
  scene.reads_lease = false;
  scene.fall_asleep();
  EXPECT_EQ(scene.observed.pods.size(), 2);
  scene.reads_lease = true;
  scene.fall_asleep();
  EXPECT_TRUE(scene.observed.pods.empty());
}

TEST(Sleep, EndsForALiveClaimOrByHand) {
  const std::vector<std::pair<bool, std::function<void(Sleeper&)>>> cases{
      {true, [](Sleeper& s) { s.observed.callers.presence = Presence::certain; }},
      {true, [](Sleeper& s) { s.cluster.annotations.erase(record); }},
      {true, [](Sleeper& s) { s.cluster.annotations.erase("rayway.dev/sleep-after"); }},
      {true, [](Sleeper& s) { s.settings.gateway = {}; }},
      {false, [](Sleeper& s) { s.observed.callers.presence = Presence::possible; }},
      {false, [](Sleeper& s) { s.observed.callers.presence = Presence::unreadable; }},
      {false, [](Sleeper& s) { s.observed.open_job = "j"; }},
  };
  for (const auto& [wakes, change] : cases) {
    Sleeper scene;
    scene.fall_asleep();
    change(scene);
    scene.step();
    EXPECT_EQ(scene.is_closed(), !wakes);
    EXPECT_EQ(scene.made, wakes ? 2 : 0);
  }
}

TEST(Sleep, ACallerWaitsOutsideUntilThePodsThatAreGoingHaveGone) {
  Sleeper scene;
  scene.run([&] { return scene.condition(ray::condition::suspending).status == "True"; });
  scene.observed.callers.presence = Presence::certain;
  scene.step();
  EXPECT_TRUE(scene.observed.pods.empty());
  EXPECT_TRUE(scene.is_closed());
  scene.observed.callers.presence = Presence::none;
  scene.observed.memory = {};
  scene.run([&] { return scene.made > 0; }, 5s);
  EXPECT_FALSE(scene.is_closed());
}

TEST(Sleep, AWorkerOnALostNodeDoesNotKeepItFromWaking) {
  Sleeper scene;
  scene.run([&] { return scene.condition(ray::condition::suspending).status == "True"; });
  scene.set_pods({worker(0, {terminating})});
  scene.fall_asleep();
  EXPECT_TRUE(scene.is_closed());
  scene.observed.callers.presence = Presence::certain;
  scene.step();
  EXPECT_FALSE(scene.is_closed());
  EXPECT_GT(scene.made, 0);
}

TEST(Sleep, DoesNotMakeTheOperatorLookForWhatAHeadNeeds) {
  Sleeper scene({.metadata = after_a_minute, .spec = "{authOptions: {mode: token}}"});
  scene.fall_asleep();
  EXPECT_EQ(summary(scene.pass(10s).prerequisites), "");
}

TEST(Sleep, GivesWayToASuspension) {
  Sleeper scene;
  scene.fall_asleep();
  scene.cluster.spec_text = ray::testing::make_cluster({.spec = "{suspend: true}"}).spec_text;
  scene.observed.callers.presence = Presence::certain;
  scene.step();
  EXPECT_FALSE(scene.is_closed());
  EXPECT_EQ(scene.made, 0);
  EXPECT_EQ(scene.condition(ray::condition::ready).reason, "Suspended");
}

TEST(Sleep, IsRefusedOnTheObjectAndThePodsStay) {
  const auto with = [](const std::string& more) {
    return "{annotations: {rayway.dev/sleep-after: 1m}, " + more + "}";
  };
  const std::vector<std::pair<Edits, std::string>> cases{
      {{.metadata = "{annotations: {rayway.dev/sleep-after: '30'}}"}, "with its unit"},
      {{.metadata = "{annotations: {rayway.dev/sleep-after: 1s}}"}, "at least 5s"},
      {{.metadata = with("ownerReferences: [{kind: RayJob, name: j, controller: true}]")},
       "RayJob"},
      {{.metadata = with("labels: {ray.io/originated-from-crd: RayService}")}, "RayService"},
      {{.metadata = with("labels: {kueue.x-k8s.io/queue-name: q}")}, "Kueue"},
      {{.metadata = after_a_minute,
        .head = "{template: {metadata: {annotations: {kueue.x-k8s.io/workload: w}}}}"},
       "Kueue"},
  };
  for (const auto& [edits, cause] : cases) {
    Sleeper scene(edits);
    scene.close();
    EXPECT_FALSE(scene.is_closed()) << cause;
    EXPECT_THAT(scene.condition(ray::condition::spec_not_applied).message, HasSubstr(cause));
  }
  Sleeper alone;
  alone.settings.gateway = {};
  alone.step();
  EXPECT_THAT(alone.condition(ray::condition::spec_not_applied).message, HasSubstr("gateway"));
}

TEST(Sleep, NeverBeginsWithinTheLimitOfAnyUse) {
  int slept = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 dice(seed);
    Sleeper scene({.metadata = "{annotations: {rayway.dev/sleep-after: 10s}}"});
    base::Time last_use = scene.now;
    for (int i = 0; i < 100 && scene.condition(ray::condition::asleep).status != "True"; ++i) {
      const auto roll = dice() % 40;
      scene.observed.callers.presence = roll == 0 ? Presence::certain : Presence::none;
      if (roll == 1) scene.observed.memory = {};
      // One that ends after the last look cannot be known, and has nothing left to lose.
      const bool runs_job = roll == 2 && !scene.is_closed();
      if (runs_job) scene.activity.history += "+";
      if (roll == 0 || runs_job) last_use = scene.now;
      scene.step();
    }
    if (scene.condition(ray::condition::asleep).status != "True") continue;
    ++slept;
    EXPECT_GE(scene.now - last_use, 13s) << "seed " << seed;
  }
  EXPECT_GT(slept, 10);
}

}  // namespace
}  // namespace rayway::plan::cluster::testing
