#include "ray/scheduler/scheduler.hpp"

#include <gmock/gmock.h>

#include <format>
#include <random>

#include "ray/features.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"

namespace rayway::ray::testing {
namespace {

using base::JsonView;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string sized = "{resources: {requests: {cpu: 500m}, limits: {cpu: 2, memory: 1Gi}}}";
const std::string ganged = "{labels: {ray.io/gang-scheduling-enabled: 'true'}}";
const std::string autoscaling = "{enableInTreeAutoscaling: true}";

Settings with(const std::string& scheduler) {
  if (scheduler == "was") return {.use_workload_api = true};
  return {.batch_scheduler = scheduler};
}

json::value worker_pod(const std::string& scheduler, const Edits& edits) {
  const Cluster cluster = make_cluster(edits);
  const ClusterSpec spec(cluster);
  return build_pod(cluster, spec, spec.workers().front(), "svc", with(scheduler));
}

std::vector<json::value> objects(const std::string& scheduler, const Edits& edits) {
  const Cluster cluster = make_cluster(edits);
  const Settings settings = with(scheduler);
  std::vector<json::value> bodies;
  for (const GangObject& object :
       find_scheduler(settings)->objects(Gang::of(cluster, ClusterSpec(cluster), settings))) {
    bodies.emplace_back(object.body);
  }
  return bodies;
}

std::vector<std::string> idle(const std::string& scheduler, const Edits& edits) {
  const Cluster cluster = make_cluster(edits);
  return find_idle_labels(cluster, ClusterSpec(cluster), with(scheduler));
}

json::value task_groups(JsonView pod) {
  return base::parse_json(pod["metadata"]["annotations"]["yunikorn.apache.org/task-groups"].text())
      .value_or(nullptr);
}

TEST(Scheduler, IsChosenByOneKnownName) {
  for (const char* name :
       {"", "volcano", "yunikorn", "kai-scheduler", "scheduler-plugins", "was"}) {
    EXPECT_TRUE(check_scheduler_choice(with(name))) << name;
  }
  EXPECT_THAT(check_scheduler_choice(with("kueue")).error().message, HasSubstr("use volcano"));
  EXPECT_FALSE(check_scheduler_choice({.use_workload_api = true, .batch_scheduler = "volcano"}));
}

TEST(Scheduler, APodTakesTheLargerOfItsInitPeakAndWhatRuns) {
  const json::value pod = yaml(R"(
      initContainers:
        - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1Gi}}}
        - {resources: {limits: {cpu: 4}}}
      containers:
        - resources: {requests: {cpu: 1}, limits: {cpu: 9, memory: 2Gi, nvidia.com/gpu: 1}}
        - resources: {requests: {cpu: 1}})");
  EXPECT_EQ(json::value(spell(requests_of(pod))),
            yaml("{cpu: '5', memory: 3Gi, nvidia.com/gpu: '1'}"));
}

TEST(Scheduler, VolcanoGetsAGroupForTheWholeCluster) {
  const Edits edits{
      .metadata = R"({annotations: {volcano.sh/preemptable: 'true', rayway.dev/url: x},
      labels: {volcano.sh/queue-name: q, ray.io/priority-class-name: high,
               volcano.sh/network-topology-mode: soft,
               volcano.sh/network-topology-highest-tier-allowed: '2'}})",
      .worker = "{replicas: 2, numOfHosts: 2}",
      .container = sized};
  const json::value group = objects("volcano", edits).at(0);
  EXPECT_EQ(JsonView(group)["metadata"]["name"].text(), "ray-c-pg");
  EXPECT_EQ(JsonView(group)["metadata"]["annotations"].value(),
            yaml("{volcano.sh/preemptable: 'true'}"));
  EXPECT_EQ(group.at("spec"), yaml(R"({minMember: 5, minResources: {cpu: 2500m, memory: 5Gi},
      queue: q, priorityClassName: high, networkTopology: {mode: soft, highestTierAllowed: 2}})"));

  const json::value built = worker_pod("volcano", edits);
  const JsonView pod = built;
  EXPECT_EQ(pod["spec"]["schedulerName"].text(), "volcano");
  EXPECT_EQ(pod["metadata"]["labels"]["volcano.sh/queue-name"].text(), "q");
  EXPECT_EQ(pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"].text(), "ray-c-pg");
  EXPECT_EQ(pod["metadata"]["annotations"]["volcano.sh/task-spec"].text(), "g");
}

TEST(Scheduler, AClusterThatAutoscalesNeedsItsMinimumAndItsAutoscaler) {
  const Edits edits{.metadata = ganged,
                    .spec = autoscaling,
                    .worker = "{replicas: 7, minReplicas: 1}",
                    .container = sized};
  for (const char* scheduler : {"volcano", "scheduler-plugins"}) {
    EXPECT_EQ(objects(scheduler, edits).at(0).at("spec"),
              yaml("{minMember: 2, minResources: {cpu: 1500m, memory: 2560Mi}}"));
  }
}

TEST(Scheduler, AGangHasRoomForTheOperatorsSidecars) {
  const Cluster cluster = make_cluster({.spec = "{historyServerOptions: {collectorOptions: {}}}"});
  const Settings settings{.pod_defaults = R"({"workerSidecarContainers":
      [{"name": "logs", "resources": {"requests": {"cpu": "1"}}}]})"};
  EXPECT_EQ(json::value(spell(Gang::of(cluster, ClusterSpec(cluster), settings).requests())),
            yaml("{cpu: 1100m, memory: 128Mi}"));
}

TEST(Scheduler, AClusterThatIsInvalidStillHasASize) {
  const Cluster cluster =
      make_cluster({.spec = autoscaling, .head = "{template: {spec: {containers: []}}}"});
  EXPECT_EQ(Gang::of(cluster, ClusterSpec(cluster), {}).size(), 1);
}

TEST(Scheduler, AJobsClusterJoinsTheJobsVolcanoGroup) {
  const Edits edits{.metadata = "{ownerReferences: [{kind: RayJob, name: j, controller: true}]}"};
  EXPECT_THAT(objects("volcano", edits), IsEmpty());
  const json::value pod = worker_pod("volcano", edits);
  EXPECT_EQ(JsonView(pod)["metadata"]["annotations"]["scheduling.k8s.io/group-name"].text(),
            "ray-j-pg");
}

TEST(Scheduler, ATopologyThatVolcanoWouldRefuseIsRefused) {
  const Cluster cluster = make_cluster({.metadata = R"({labels: {
      volcano.sh/network-topology-mode: firm,
      volcano.sh/network-topology-highest-tier-allowed: top}})"});
  const ClusterSpec spec(cluster);
  EXPECT_EQ(validate(cluster, spec, with("volcano")).size(), 2);
  EXPECT_THAT(validate(cluster, spec, with("")), IsEmpty());
}

TEST(Scheduler, YuniKornGetsEachGroupAtItsMinimum) {
  const json::value built = worker_pod(
      "yunikorn",
      {.metadata = R"({labels: {ray.io/gang-scheduling-enabled: '',
                                yunikorn.apache.org/app-id: a, yunikorn.apache.org/queue: root.q}})",
       .worker = "{replicas: 5, minReplicas: 2, template: {spec: {nodeSelector: {a: b}}}}",
       .container = sized});
  const JsonView pod = built;
  EXPECT_EQ(pod["spec"]["schedulerName"].text(), "yunikorn");
  EXPECT_EQ(pod["metadata"]["labels"]["applicationId"].text(), "a");
  EXPECT_EQ(pod["metadata"]["labels"]["queue"].text(), "root.q");
  EXPECT_EQ(pod["metadata"]["annotations"]["yunikorn.apache.org/task-group-name"].text(), "g");
  EXPECT_EQ(task_groups(pod), yaml(R"([
      {name: headgroup, minMember: 1, minResource: {cpu: 500m, memory: 1Gi}},
      {name: g, minMember: 2, minResource: {cpu: 500m, memory: 1Gi}, nodeSelector: {a: b}}])"));
}

TEST(Scheduler, YuniKornIsNotToldOfAnEmptyGroup) {
  const json::value pod = worker_pod("yunikorn", {.metadata = ganged});
  EXPECT_EQ(task_groups(pod), yaml("[{name: headgroup, minMember: 1, minResource: {}}]"));
  EXPECT_FALSE(
      JsonView(pod)["metadata"]["annotations"]["yunikorn.apache.org/task-group-name"].present());
}

TEST(Scheduler, TaskGroupsOnTheClusterAreUsedAsTheyAre) {
  const json::value pod = worker_pod("yunikorn", {.metadata = R"({
      labels: {ray.io/gang-scheduling-enabled: 'true'},
      annotations: {yunikorn.apache.org/task-groups: '[{"name": "g", "minMember": 9}]'}})"});
  EXPECT_EQ(task_groups(pod), yaml("[{name: g, minMember: 9}]"));
}

TEST(Scheduler, KaiGetsOnlyTheQueue) {
  const Edits edits{.metadata = "{labels: {kai.scheduler/queue: q}}"};
  const json::value pod = worker_pod("kai-scheduler", edits);
  EXPECT_EQ(JsonView(pod)["spec"]["schedulerName"].text(), "kai-scheduler");
  EXPECT_EQ(JsonView(pod)["metadata"]["labels"]["kai.scheduler/queue"].text(), "q");
  EXPECT_THAT(objects("kai-scheduler", edits), IsEmpty());
}

TEST(Scheduler, ThreeMakeAGangOnlyForTheLabel) {
  EXPECT_TRUE(task_groups(worker_pod("yunikorn", {})).is_null());
  EXPECT_THAT(objects("scheduler-plugins", {}), IsEmpty());
  EXPECT_THAT(objects("was", {}), IsEmpty());
  EXPECT_EQ(worker_pod("was", {}), worker_pod("", {}));

  const json::value pod = worker_pod("scheduler-plugins", {.metadata = ganged});
  EXPECT_EQ(JsonView(pod)["spec"]["schedulerName"].text(), "scheduler-plugins-scheduler");
  EXPECT_EQ(JsonView(pod)["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"].text(), "c");
}

TEST(Scheduler, KubernetesGetsAWorkloadAndAGroupFromItsTemplate) {
  const auto made = objects("was", {.metadata = ganged});
  ASSERT_EQ(made.size(), 2);
  EXPECT_EQ(made[0].at("spec"), yaml(R"({
      controllerRef: {apiGroup: ray.io, kind: RayCluster, name: c},
      podGroupTemplates: [{name: cluster, schedulingPolicy: {gang: {minCount: 2}}}]})"));
  EXPECT_EQ(made[1].at("spec"), yaml(R"({schedulingPolicy: {gang: {minCount: 2}},
      podGroupTemplateRef: {workload: {workloadName: c, podGroupTemplateName: cluster}}})"));
  EXPECT_EQ(worker_pod("was", {.metadata = ganged}).at_pointer("/spec/schedulingGroup"),
            yaml("{podGroupName: c-cluster}"));
  EXPECT_THAT(objects("was", {.metadata = ganged, .spec = autoscaling}), IsEmpty());
}

TEST(Scheduler, ALabelWithoutEffectIsNamedWithTheFix) {
  const Edits queued{.metadata = "{labels: {volcano.sh/queue-name: q, team: a}}"};
  EXPECT_THAT(idle("volcano", queued), IsEmpty());
  for (const char* other : {"", "yunikorn", "was"}) {
    EXPECT_THAT(idle(other, queued),
                ElementsAre("metadata.labels[volcano.sh/queue-name]: the operator acts on it only "
                            "when it runs with --batch-scheduler=volcano"));
  }
  EXPECT_THAT(idle("", {.metadata = "{labels: {kueue.x-k8s.io/queue-name: q}}"}), IsEmpty());
  EXPECT_THAT(idle("was", {.metadata = ganged}), IsEmpty());
  EXPECT_THAT(idle("was", {.metadata = ganged, .spec = autoscaling}),
              ElementsAre(HasSubstr("one by one")));
  EXPECT_THAT(idle("was", {.metadata = "{labels: {ray.io/gang-scheduling-enabled: 'on'}}"}),
              ElementsAre(HasSubstr("set it to")));
  EXPECT_THAT(
      idle("volcano",
           {.metadata = "{labels: {volcano.sh/network-topology-highest-tier-allowed: '1'}}"}),
      ElementsAre(HasSubstr("without the label")));
  EXPECT_THAT(idle("yunikorn", {.metadata = R"({labels: {ray.io/gang-scheduling-enabled: 'true'},
                  annotations: {yunikorn.apache.org/task-groups: oops}})"}),
              ElementsAre(HasSubstr("not a JSON list")));
}

// A gang that asks for more pods than the operator makes would wait for ever.
TEST(Scheduler, NoGangIsLargerThanItsCluster) {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    const auto least = random() % 4;
    const std::string worker = std::format(
        "{{replicas: {}, minReplicas: {}, maxReplicas: {}, numOfHosts: {}, suspend: {}}}",
        random() % 8, least, least + (random() % 4), 1 + (random() % 3), random() % 4 == 0);
    const Cluster cluster =
        make_cluster({.spec = round % 2 == 0 ? autoscaling : "{}", .worker = worker});
    const ClusterSpec spec(cluster);
    const Gang gang = Gang::of(cluster, spec, {});
    EXPECT_LE(gang.groups.back().minimum, gang.groups.back().needed) << worker;
    EXPECT_LE(gang.size(), 1 + spec.wanted_workers()) << worker;
    EXPECT_TRUE(spec.autoscales() || gang.size() == 1 + spec.wanted_workers()) << worker;
  }
}

}  // namespace
}  // namespace rayway::ray::testing
