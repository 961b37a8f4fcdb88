#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plan/cluster/testing.hpp"
#include "ray/gcs_store.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;
using namespace testing;
using ::testing::HasSubstr;
using State = ray::CleanupJob::State;

const std::string redis = "{gcsFaultToleranceOptions: {redisAddress: 'redis:6379'}}";

Scene deleted(const std::vector<json::value>& pods, const std::string& spec = redis) {
  Scene scene({.spec = spec}, pods);
  scene.cluster.finalizers = {"other", std::string(ray::redis_finalizer)};
  scene.cluster.meta.terminating = true;
  scene.cluster.deletion_time = start;
  return scene;
}

void add_job(Scene& scene, State state, const std::string& cluster_uid = "c-uid") {
  scene.observed.cleanups = {std::make_shared<ray::CleanupJob>(
      ray::CleanupJob{.meta = {.key = {"ns", "c-redis-cleanup"}, .uid = "job"},
                      .cluster_uid = cluster_uid,
                      .created = start,
                      .state = state})};
}

// Empty for a clean release.
std::string warning_on_release(const Plan& plan) {
  EXPECT_EQ(summary(plan.actions), "~c");
  if (plan.actions.empty()) return "not released";
  EXPECT_EQ(plan.actions[0].body.at("metadata").at("finalizers"), yaml("[other]"));
  return plan.events.empty() ? "" : plan.events[0].message;
}

TEST(Deletion, TheFinalizerComesBeforeAnyPodUnlessItIsRefused) {
  Scene scene({.spec = redis}, {});
  const Plan first = scene.pass();
  EXPECT_EQ(summary(first.actions), "~c");
  scene.answer(first.actions, Outcome::Kind::refused, "denied");
  EXPECT_THAT(summary(scene.pass().actions), HasSubstr("+head"));
  EXPECT_THAT(scene.condition(ray::condition::spec_not_applied).message, HasSubstr("denied"));
}

TEST(Deletion, PodsGoFirstThenTheJobRuns) {
  EXPECT_EQ(summary(deleted({head(), worker(0)}).pass().actions), "-h -w0");
  EXPECT_EQ(summary(deleted({head({terminating})}).pass().actions), "");
  Scene scene = deleted({worker(0, {terminating})});
  EXPECT_EQ(summary(scene.pass().actions), "+c-redis-cleanup");
  add_job(scene, State::started);
  EXPECT_EQ(summary(scene.pass(100s).actions), "");
  add_job(scene, State::succeeded);
  EXPECT_EQ(warning_on_release(scene.pass()), "");
}

TEST(Deletion, AnEarlierClustersJobProvesNothing) {
  Scene scene = deleted({});
  add_job(scene, State::succeeded, "earlier");
  EXPECT_EQ(summary(scene.pass().actions), "-c-redis-cleanup");
}

TEST(Deletion, ASidecarThatKeepsTheJobRunningDoesNotHoldIt) {
  Scene scene = deleted({pod("p", "{ray.io/node-type: redis-cleanup}", {R"(
      metadata: {ownerReferences: [{uid: job, controller: true}]}
      spec: {restartPolicy: Never, containers: [{name: ray}]}
      status:
        containerStatuses: [{name: ray, state: {terminated: {exitCode: 0, reason: Completed}}}])"})});
  add_job(scene, State::started);
  EXPECT_EQ(warning_on_release(scene.pass()), "");
}

TEST(Deletion, EveryObstacleEndsInAWarning) {
  Scene no_pod = deleted({});
  add_job(no_pod, State::no_pod);
  EXPECT_EQ(no_pod.pass().wake, start + 30s);
  EXPECT_THAT(warning_on_release(no_pod.pass(30s)), HasSubstr("cannot make its pod"));

  EXPECT_THAT(warning_on_release(deleted({head({terminating})}).pass(300s)), HasSubstr("300s"));
  EXPECT_THAT(warning_on_release(deleted({head({"{metadata: {ownerReferences: null}}"})}).pass()),
              HasSubstr("left running"));

  Scene refused = deleted({});
  Plan plan = refused.pass();
  while (summary(plan.actions) == "+c-redis-cleanup") {
    refused.answer(plan.actions, Outcome::Kind::refused, "exceeded quota");
    plan = refused.pass(20s);
  }
  EXPECT_THAT(warning_on_release(plan), HasSubstr("exceeded quota"));
}

TEST(Deletion, ARedisInTheHeadsPodNeedsNoCleaning) {
  Scene scene = deleted({head()}, "{gcsFaultToleranceOptions: {redisAddress: 'localhost:6380'}}");
  EXPECT_EQ(warning_on_release(scene.pass()), "");
}

TEST(Deletion, AServicesReplacedClusterLeavesKeysThatItsSuccessorShares) {
  Scene own = deleted({});
  Scene shared = deleted({}, "{gcsFaultToleranceOptions: {externalStorageNamespace: fixed}}");
  for (Scene* scene : {&own, &shared}) {
    scene->cluster.annotations.emplace(ray::annotation::retired_at, base::format_time(start));
  }
  EXPECT_EQ(summary(own.pass().actions), "+c-redis-cleanup");
  EXPECT_EQ(warning_on_release(shared.pass()), "");
}

}  // namespace
}  // namespace rayway::plan::cluster
