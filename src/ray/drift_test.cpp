#include "ray/drift.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <random>
#include <string>
#include <vector>

#include "ray/change_options.hpp"
#include "ray/pod_builder.hpp"
#include "ray/spec_hash.hpp"
#include "ray/testing.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;
using testing::Edits;
using testing::merged;
using testing::yaml;

const std::string unhashed = "{metadata: {annotations: {rayway.dev/group-hash: null}}}";

json::value render(NodeType type, const Edits& edits) {
  const Cluster cluster = testing::make_cluster(edits);
  const ClusterSpec spec(cluster);
  return merged(
      build_pod(cluster, spec, type == NodeType::head ? spec.head() : spec.workers().at(0),
                "c-head-svc", {}),
      yaml("{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}"));
}

// "head", "worker", both or neither.
std::string outdated_by(const Edits& before, const Edits& after, const std::string& patch = "{}") {
  Cluster cluster = testing::make_cluster(after);
  cluster.generation = 2;
  const ClusterSpec spec(cluster);
  std::string found;
  for (const Group& group : {spec.head(), spec.workers().at(0)}) {
    const Pod pod = Pod::read(merged(render(group.type, before), yaml(patch)));
    if (DriftCheck(cluster, spec, group).is_outdated(pod)) found += to_string(group.type);
  }
  return found;
}

std::string with_image(std::string_view image) {
  return std::format("{{template: {{spec: {{containers: [{{name: ray, image: '{}'}}]}}}}}}", image);
}

TEST(Drift, ShowsInTheGroupsThatAnEditChanges) {
  for (const auto& [edits, expected] : std::vector<std::pair<Edits, std::string>>{
           {{}, ""},
           {{.worker = "{replicas: 5, maxReplicas: 9, idleTimeoutSeconds: 5}"}, ""},
           {{.worker = "{scaleStrategy: {workersToDelete: [a]}, rayStartParams: {}}"}, ""},
           {{.worker = "{template: {metadata: {labels: {kueue.x-k8s.io/podset: g}}}}"}, ""},
           {{.head = "{serviceType: NodePort, enableIngress: true}"}, ""},
           {{.worker = with_image("ray:new")}, "worker"},
           {{.worker = "{rayStartParams: {num-cpus: '2'}}"}, "worker"},
           {{.worker = "{template: {spec: {tolerations: [{key: a}]}}}"}, "worker"},
           {{.worker = "{template: {metadata: {annotations: {restart: '1'}}}}"}, "worker"},
           {{.head = with_image("ray:new")}, "head"},
           {{.spec = "{enableInTreeAutoscaling: true}"}, "head"},
           {{.spec = "{authOptions: {mode: token}}"}, "headworker"},
       }) {
    EXPECT_EQ(outdated_by({}, edits), expected) << edits.spec << edits.head << edits.worker;
  }
  EXPECT_EQ(outdated_by({.container = "{resources: {limits: {cpu: 1}}}"},
                        {.container = "{resources: {limits: {cpu: 1000m}}}"}),
            "");
}

// Pods carry it from one release to the next.
TEST(Drift, KeepsItsRecipe) {
  const ClusterSpec spec(testing::make_cluster());
  EXPECT_EQ(group_hash(spec, spec.workers().at(0)), "1-862C770722D25EA2-6126B6BFEA396288");
}

TEST(Drift, OfAPodWithoutAHashNeedsAVisibleDifference) {
  const Edits before{.container = "{env: [{name: A, value: a}], resources: {limits: {cpu: 1}}}"};
  for (const std::string& origin :
       {unhashed, std::string("{metadata: {annotations: null}}"),
        std::string("{metadata: {annotations: {rayway.dev/group-hash: 2-later-recipe}}}")}) {
    Edits after = before;
    EXPECT_EQ(outdated_by(before, after, origin), "");
    after.head = with_image("ray:new");
    EXPECT_EQ(outdated_by(before, after, origin), "head");
    EXPECT_EQ(outdated_by(before, {.container = "{env: [{name: A, value: b}]}"}, origin),
              "headworker");
    EXPECT_EQ(outdated_by(before, {.container = "{resources: {limits: {cpu: 2}}}"}, origin),
              "headworker");
  }
  const std::string mirrored =
      "{metadata: {annotations: null}, spec: {containers: [{name: ray, image: "
      "'m/ray:test@sha:1'}]}}";
  EXPECT_EQ(outdated_by({}, {}, mirrored), "");
  const std::string mutated =
      "{metadata: {annotations: {rayway.dev/group-hash: null}}, spec: {containers: [{name: ray}]}}";
  EXPECT_EQ(outdated_by({}, {}, mutated), "") << "the hash of the whole spec still matches";
}

TEST(Misfit, IsFoundWhereANewWorkerMayRunAnotherRay) {
  struct Case {
    std::string running;
    std::string wanted;
    std::string spec;
    std::string misfit;
  };
  const std::string ray = "rayproject/ray:";
  for (const Case& c : std::vector<Case>{
           {ray + "2.54.0", ray + "2.54.0-gpu", "{}", ""},
           {ray + "2.54.0", ray + "2.54.1", "{}", "Ray 2.54.1 and the head runs 2.54.0"},
           {ray + "2.9.0", ray + "2.9.0-gpu", "{rayVersion: 2.55.0}", ""},
           {ray + "2.54.0-py310", ray + "2.54.0-py311", "{}", "Python 3.11 and the head runs 3.10"},
           {ray + "latest", ray + "latest", "{}", "may bring another Ray"},
           {ray + "2.54.0", "app:2", "{}", ""},
           {"app:1", "app:2", "{}", ""},
           {"app:1", "app:2", "{rayVersion: '2.54'}", ""},
           {"app:1", "app:2", "{rayVersion: 2.55.0}", "Ray 2.55.0 and the head runs 2.54.0"},
           {"app:1", "app:1", "{rayVersion: 2.55.0}", "Ray 2.55.0"},
           {"app@sha256:1", "app@sha256:1", "{rayVersion: 2.55.0}", ""},
           {"app:1", ray + "2.55.0", "{}", "Ray 2.55.0"},
           {"app:1", "app:2", "{rayVersion: null}", "nothing says"},
           {"app:1", "app:1", "{authOptions: {mode: token}}", "token"},
       }) {
    const Edits before{.container = std::format("{{image: '{}'}}", c.running)};
    const Cluster cluster = testing::make_cluster(
        {.spec = c.spec, .container = std::format("{{image: '{}'}}", c.wanted)});
    const ClusterSpec spec(cluster);
    const std::string found =
        find_misfit(cluster, spec, spec.workers().at(0), Pod::read(render(NodeType::head, before)),
                    Pod::read(render(NodeType::worker, before)));
    EXPECT_TRUE(found.contains(c.misfit) && found.empty() == c.misfit.empty())
        << c.running << " to " << c.wanted << " " << c.spec << ": " << found;
  }
}

TEST(DrainHook, GoesToWorkersWithoutOneOfTheirOwn) {
  const auto annotated = [](std::string_view text) {
    return Edits{.metadata = std::format("{{annotations: {{rayway.dev/{}}}}}", text)};
  };
  Edits patient = annotated("worker-drain-timeout: 1m");
  patient.worker = "{template: {spec: {terminationGracePeriodSeconds: 90}}}";
  struct Case {
    Edits edits;
    bool hooked = false;
    std::chrono::seconds grace{};
  };
  for (const Case& c : std::vector<Case>{
           {{}, true, 0s},
           {annotated("worker-drain-timeout: 2m"), true, 120s},
           {annotated("roll-workers: '1'"), true, 600s},
           {patient, true, 90s},
           {annotated("worker-drain-timeout: '0'"), false, 0s},
           {{.container = "{lifecycle: {preStop: {exec: {command: [ray, stop]}}}}"}, false, 0s},
       }) {
    const Pod worker = Pod::read(render(NodeType::worker, c.edits));
    EXPECT_EQ(worker.drains_itself, c.hooked) << c.edits.metadata;
    EXPECT_EQ(worker.grace_period, c.grace) << c.edits.metadata;
    const Pod head = Pod::read(render(NodeType::head, c.edits));
    EXPECT_FALSE(head.drains_itself);
    EXPECT_EQ(head.grace_period, 0s);
  }
}

TEST(DrainHook, GivesRayNoDeadlineThatAnAnnotationMayMove) {
  const auto script = [](const std::string& metadata) {
    return std::string(render(NodeType::worker, {.metadata = metadata})
                           .at_pointer("/spec/containers/0/lifecycle/preStop/exec/command/2")
                           .as_string());
  };
  EXPECT_TRUE(script("{}").starts_with("seconds=0\n"));
  EXPECT_TRUE(script("{annotations: {rayway.dev/roll-workers: '1'}}").starts_with("seconds=600\n"));
}

TEST(DrainHook, GetsNoMoreTimeWhenAProbeFails) {
  const json::value pod =
      render(NodeType::worker, {.metadata = "{annotations: {rayway.dev/roll-workers: '1'}}"});
  EXPECT_EQ(pod.at_pointer("/spec/containers/0/livenessProbe/terminationGracePeriodSeconds"), 30);
}

TEST(ChangeOptions, ThatCannotBeReadAreNamed) {
  for (const std::string text : {"roll-workers: 'true'", "roll-workers: ''", "roll-workers: 101%",
                                 "disruption-budget: '-1'", "worker-drain-timeout: 25h"}) {
    const Cluster cluster = testing::make_cluster(
        {.metadata = std::format("{{annotations: {{rayway.dev/{}}}}}", text)});
    const auto problems = find_unreadable_options(cluster);
    ASSERT_EQ(problems.size(), 1U) << text;
    EXPECT_TRUE(problems.front().contains(text.substr(0, text.find(':'))));
  }
}

TEST(ChangeOptions, StayInRangeWhateverTheText) {
  std::mt19937 random(7);
  constexpr std::string_view letters = "0199%-.hms ";
  for (int round = 0; round < 20'000; ++round) {
    std::string text(random() % 12, ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    if (const auto share = Share::parse(text)) {
      EXPECT_EQ(share->of(7) > 0, share->amount > 0) << text;
      EXPECT_TRUE(!share->is_percentage || share->of(7) <= 7) << text;
    }
    if (const auto timeout = parse_drain_timeout(text)) {
      EXPECT_TRUE(*timeout >= 0s && *timeout <= 24h) << text;
    }
  }
}

}  // namespace
}  // namespace rayway::ray
