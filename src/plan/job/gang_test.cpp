#include <gmock/gmock.h>

#include "plan/job/world_test.hpp"

namespace rayway::plan::job::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
namespace phase = ray::phase;

const std::string ganged = "{metadata: {labels: {ray.io/gang-scheduling-enabled: 'true'}}}";

JsonView only(const World& world, std::string_view kind) {
  return world.objects.at(world.all(kind).at(0));
}

TEST(JobGang, TheGroupComesBeforeTheClusterWhateverFails) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    World world("{}", seed);
    world.settings.batch_scheduler = "volcano";
    world.faults = {.lost_replies = 20, .late_requests = 20, .operator_kills = 5};
    ASSERT_TRUE(world.run_until([&] { return !world.all("RayCluster").empty(); })) << seed;
    ASSERT_TRUE(world.objects.contains({"PodGroup", "ray-j-pg"})) << seed;
    EXPECT_EQ(only(world, "PodGroup")["spec"].value(),
              yaml("{minMember: 1, minResources: {cpu: 500m, memory: 200Mi}}"));
  }
}

TEST(JobGang, AJobAtRestAsksNothingOfTheApiServer) {
  World world("{shutdownAfterJobFinishes: true}");
  world.settings.batch_scheduler = "volcano";
  ASSERT_TRUE(world.run_to(phase::complete));
  world.run_for(1min);
  const int writes = world.writes;
  world.run_for(11min);
  EXPECT_EQ(world.writes, writes);
}

TEST(JobGang, AGroupThatIsDeletedComesBack) {
  World world("{}");
  world.settings.batch_scheduler = "volcano";
  world.run_time = 24h;
  ASSERT_TRUE(world.run_to(phase::running));
  world.remove({"PodGroup", "ray-j-pg"});
  EXPECT_TRUE(world.run_until([&] { return !world.all("PodGroup").empty(); }, 6min));
}

TEST(JobGang, YuniKornLearnsOfASubmitterPodOnlyWhereThereIsOne) {
  for (const std::string_view mode : {"K8sJobMode", "HTTPMode", "SidecarMode"}) {
    World world(std::format("{{submissionMode: {}}}", mode));
    world.settings.batch_scheduler = "yunikorn";
    world.edit(ganged);
    ASSERT_TRUE(world.run_to(phase::running));
    const std::string_view groups =
        only(world, "RayCluster")["metadata"]["annotations"]["yunikorn.apache.org/task-groups"]
            .text();
    EXPECT_EQ(groups.contains("submittergroup"), mode == "K8sJobMode") << groups;
    EXPECT_EQ(groups.contains("200Mi"), mode != "HTTPMode") << groups;
  }
}

TEST(JobGang, TheSubmitterStaysOutOfAGroupThatKeepsNoRoomForIt) {
  World world("{}");
  world.settings.batch_scheduler = "scheduler-plugins";
  world.edit(ganged);
  ASSERT_TRUE(world.run_to(phase::running));
  const JsonView pod = only(world, "Job")["spec"]["template"];
  EXPECT_EQ(pod["spec"]["schedulerName"].text(), "scheduler-plugins-scheduler");
  EXPECT_FALSE(pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"].present());
}

TEST(JobGang, KaiRefusesASubmitterPod) {
  World world("{}");
  world.settings.batch_scheduler = "kai-scheduler";
  ASSERT_TRUE(world.run_to(phase::invalid));
  EXPECT_THAT(world.status().message, HasSubstr("use SidecarMode or HTTPMode"));
  world.edit("{spec: {submissionMode: SidecarMode}}");
  EXPECT_TRUE(world.run_to(phase::complete));
}

TEST(JobGang, AJobOnAnExistingClusterHasNoGangAndSaysSo) {
  World world("{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}");
  world.settings.batch_scheduler = "volcano";
  world.edit(ganged);
  ASSERT_TRUE(world.run_to(phase::complete));
  EXPECT_THAT(world.all("PodGroup"), IsEmpty());
  EXPECT_FALSE(only(world, "Job")["spec"]["template"]["spec"]["schedulerName"].present());
  EXPECT_EQ(std::ranges::count(world.events, "SpecNotApplied", &Event::reason), 1);
}

}  // namespace
}  // namespace rayway::plan::job::testing
