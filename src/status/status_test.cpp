#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <random>

#include "base/text.hpp"
#include "kube/testing.hpp"
#include "status/changes.hpp"
#include "status/document.hpp"
#include "status/text.hpp"
#include "status/words.hpp"

namespace rayway::status {
namespace {

using kube::testing::merged;
using kube::testing::yaml;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using namespace std::chrono_literals;

base::Time at(int second) { return *base::parse_time("2026-01-01T00:00:00Z") + second * 1s; }

// In these manifests "@12" is twelve seconds after everything was created.
json::value timed(std::string text) {
  for (std::size_t sign = 0; (sign = text.find('@')) != std::string::npos;) {
    const std::size_t size = text.find_first_not_of("0123456789", sign + 1) - sign;
    const int second = std::stoi(text.substr(sign + 1, size));
    text.replace(sign, size, "'" + base::format_time(at(second)) + "'");
  }
  return yaml(text);
}

Workload workload(const kube::Resource& kind, const std::string& patch) {
  const json::value start =
      timed("{metadata: {name: c, namespace: ns, uid: c-uid, creationTimestamp: @0}}");
  return Workload::read(kind, merged(start, timed(patch)));
}

std::string summary(const State& state) { return join_present({state.text(), state.detail}, ": "); }

void expect_states(const kube::Resource& kind,
                   const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [patch, expected] : cases) {
    EXPECT_EQ(summary(workload(kind, patch).state), expected) << patch;
  }
}

TEST(State, OfAClusterUnderEitherOperator) {
  expect_states(
      ray::clusters,
      {{"{}", "Pending: no operator has reported on it yet"},
       {"{spec: {managedBy: kueue.x-k8s.io/multikueue}}",
        "Pending: it is left to kueue.x-k8s.io/multikueue"},
       {"{status: {conditions: [{type: Ready, status: 'True'}]}}", "Ready"},
       {"{status: {conditions: [{type: Ready, status: 'False', message: m}]}}", "Starting: m"},
       {"{status: {state: ready, conditions: [{type: Ready, status: 'False', message: m}]}}",
        "NotReady: m"},
       {"{status: {conditions: [{type: Ready, status: 'False', reason: InvalidSpec, message: m}]}}",
        "Invalid: m"},
       {"{status: {conditions: [{type: Ready, status: 'True'},"
        " {type: SpecNotApplied, status: 'True', message: m}]}}",
        "Ready: m"},
       {"{status: {conditions: [{type: Ready, status: 'True'}, {type: Asleep, message: m}]}}",
        "Ready: m"},
       {"{status: {conditions: [{type: Ready, status: 'False'}, {type: Asleep, status: 'True',"
        " message: m}], state: suspended}}",
        "Asleep: m"},
       {"{status: {state: ready, conditions: [{type: Asleep, status: 'True'}]}}", "Ready"},
       {"{spec: {suspend: true}, status: {state: ready}}", "Suspending"},
       {"{spec: {suspend: true}, status: {state: suspended}}", "Suspended"},
       {"{metadata: {deletionTimestamp: @5, finalizers: [a/b]}}", "Deleting: finalizer a/b"},
       // KubeRay's state lingers after a resume, and after pods have failed.
       {"{spec: {suspend: false}, status: {state: suspended}}", "Starting"},
       {"{status: {state: ready}}", "Ready"},
       {"{status: {state: ready, desiredWorkerReplicas: 2}}", "NotReady: 0 of 2 workers are ready"},
       {"{status: {state: ready, conditions: [{type: HeadPodReady, status: 'False', reason: R}]}}",
        "NotReady: the head is not ready: R"},
       {"{status: {conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}}",
        "Starting: quota"},
       // Handed back to KubeRay while it was starting.
       {"{status: {state: ready, conditions: [{type: HeadPodReady, status: 'True'},"
        " {type: Ready, status: 'False', observedGeneration: 1}]}}",
        "Ready"}});
}

TEST(State, OfAJob) {
  expect_states(
      ray::jobs,
      {{"{status: {jobDeploymentStatus: Initializing, message: No quota}}",
        "Initializing: No quota"},
       {"{status: {jobDeploymentStatus: Initializing}}",
        "Initializing: its cluster is not ready yet"},
       {"{status: {jobDeploymentStatus: Running}}", "Running: Ray does not have the job yet"},
       {"{status: {jobDeploymentStatus: Running, jobStatus: RUNNING}}", "Running"},
       {"{status: {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED}}", "Complete"},
       {"{status: {jobDeploymentStatus: Complete, jobStatus: STOPPED}}",
        "Complete: the job was stopped"},
       {R"({status: {jobDeploymentStatus: Failed, reason: AppFailed, message: "a\nb"}})",
        "Failed: AppFailed: a b"},
       {"{status: {jobDeploymentStatus: ValidationFailed, message: m}}", "Invalid: m"},
       {"{status: {jobDeploymentStatus: Retrying}}", "Retrying"}});
}

TEST(State, OfAServiceAndACronJob) {
  expect_states(
      ray::serve_services,
      {{"{status: {serviceStatus: Running}}", "Running"},
       {"{status: {conditions: [{type: Ready, status: 'False', reason: Initializing}],"
        " pendingServiceStatus: {applicationStatuses: {a: {status: DEPLOY_FAILED, message: m}}}}}",
        "Starting: application a is DEPLOY_FAILED: m"},
       {"{status: {conditions: [{type: Ready, status: 'False', reason: ZeroServeEndpoints}]}}",
        "NotReady: ZeroServeEndpoints"},
       {"{status: {conditions: [{type: Ready, status: 'True'},"
        " {type: UpgradeInProgress, status: 'True'}]}}",
        "Upgrading"},
       {"{status: {conditions: [{type: Suspended, status: 'True'}]}}", "Suspended"}});
  expect_states(
      ray::cron_jobs,
      {{"{}", "Pending: it has not run yet"},
       {"{spec: {suspend: true}}", "Suspended"},
       {"{metadata: {annotations: {rayway.dev/message: No zone}}}", "Invalid: No zone"},
       {"{status: {lastScheduleTime: @0}}", "Scheduled: it last ran at 2026-01-01T00:00:00Z"}});
}

std::string upgrading(std::string_view conditions, std::string_view annotations = "") {
  return std::format(
      "{{metadata: {{annotations: {{{}}}}}, status: {{conditions: [{{type: Ready, status: "
      "'True'}}, {}],"
      " activeServiceStatus: {{rayClusterName: c, trafficRoutedPercent: 70, targetCapacity: 100}},"
      " pendingServiceStatus: {{rayClusterName: d, trafficRoutedPercent: 30, targetCapacity: "
      "50}}}}}}",
      annotations, conditions);
}

TEST(State, OfAServiceTellsHowItsUpgradeGoes) {
  const std::string upgrade = "{type: UpgradeInProgress, status: 'True', message: m},";
  const std::string rollback = "{type: RollbackInProgress, status: 'True', message: back},";
  const std::string rejected =
      R"({type: UpgradeRejected, status: 'True', reason: DeployFailed, message: "a\nb\nc\n"},)";
  const std::string unapplied = "{type: SpecNotApplied, status: 'True', message: bounds}";
  const std::string pause = "rayway.dev/upgrade: pause";
  expect_states(ray::serve_services,
                {{upgrading(upgrade + unapplied), "Upgrading 30%: m"},
                 {upgrading(upgrade, pause), "Paused 30%: m"},
                 {upgrading("", pause), "Running"},
                 {upgrading(upgrade + rollback + rejected, pause), "RollingBack 30%: back"},
                 {upgrading(rejected), "Rejected: DeployFailed: a ... c"},
                 {upgrading("{type: UpgradeRejected, status: 'False'}"), "Running"},
                 {upgrading(unapplied), "Running: bounds"}});
}

TEST(Workload, HasThePublishedUrlsElseThoseOfItsHeadService) {
  const Workload plain = workload(ray::clusters,
                                  "{spec: {headGroupSpec: {rayStartParams: {dashboard-port: '9'}}},"
                                  " status: {head: {serviceName: s}}}");
  EXPECT_EQ(plain.url, "ray://s.ns.svc:10001");
  EXPECT_EQ(plain.dashboard_url, "http://s.ns.svc:9");
  EXPECT_EQ(workload(ray::clusters,
                     "{metadata: {annotations: {rayway.dev/url: 'https://g/ns/c'}},"
                     " status: {head: {serviceName: s}}}")
                .url,
            "https://g/ns/c");
  EXPECT_EQ(workload(ray::clusters, "{}").url, "");
}

TEST(Workload, NamesNoClusterThatWouldChangeASelector) {
  EXPECT_TRUE(workload(ray::jobs, "{status: {rayClusterName: 'a),b in (c'}}").clusters.empty());
  EXPECT_EQ(workload(ray::jobs, "{spec: {clusterSelector: {ray.io/cluster: a}}}").clusters[0].name,
            "a");
}

struct PodParts {
  std::string conditions;
  std::string ray = "state: {waiting: {reason: ContainerCreating}}";
  std::string wait = "state: {}";
  std::string container = "image: i";
  std::string phase = "Running";
  std::string name = "p";
  std::string type = "worker";
};

Pod pod(const PodParts& parts) {
  return Pod::read(timed(std::format(
      "{{metadata: {{name: {0}, uid: {0}, creationTimestamp: @0,"
      " labels: {{ray.io/cluster: c, ray.io/node-type: {1}}}}},"
      " spec: {{containers: [{{name: ray, {2}}}]}},"
      " status: {{phase: {3}, conditions: [{4}], containerStatuses: [{{name: ray, {5}}}],"
      " initContainerStatuses: [{{name: wait-gcs-ready, {6}}}]}}}}",
      parts.name, parts.type, parts.container, parts.phase, parts.conditions, parts.ray,
      parts.wait)));
}

std::string condition(std::string_view type, bool holds, int since) {
  return std::format("{{type: {}, status: '{}', lastTransitionTime: @{}}}, ", type,
                     holds ? "True" : "False", since);
}
std::string scheduled() { return condition("PodScheduled", true, 1); }
std::string ready(int since) {
  return scheduled() + condition("ContainersReady", true, since) + condition("Ready", true, since);
}
std::string running(int since) {
  return std::format("state: {{running: {{startedAt: @{}}}}}", since);
}
std::string ended(int start, int end) {
  return std::format("{{terminated: {{exitCode: 0, startedAt: @{}, finishedAt: @{}}}}}", start,
                     end);
}

Event event(std::string_view reason, int second, std::string_view warning = "",
            std::string_view container = "a") {
  return Event::read(timed(
      std::format("{{reason: {}, firstTimestamp: @{}, type: {}, message: '{}',"
                  " involvedObject: {{uid: p, fieldPath: {}}}}}",
                  reason, second, warning.empty() ? "Normal" : "Warning", warning, container)));
}

Timeline trace(const Pod& of, const std::vector<Event>& events = {},
               std::optional<base::Time> provisioned = {}) {
  std::vector<const Event*> pointers;
  pointers.reserve(events.size());
  for (const Event& each : events) pointers.push_back(&each);
  return trace_start(of, pointers, provisioned);
}

// Each stage's glyph and its seconds, or ">" if it goes on.
std::string stages(const Timeline& timeline) {
  std::vector<std::string> parts;
  parts.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) {
    parts.push_back(name_of(span.stage).glyph +
                    (span.end ? std::to_string((*span.end - span.start) / 1s) : ">"));
  }
  return base::join(parts, " ");
}

const std::string kuberay_probe = "readinessProbe: {initialDelaySeconds: 10, periodSeconds: 5}";
const std::string rayway_probes = "startupProbe: {periodSeconds: 1}, readinessProbe: {}";

Pod slow_worker() {
  return pod({.conditions = ready(102),
              .ray = running(92),
              .wait = "state: " + ended(38, 91),
              .container = kuberay_probe});
}

TEST(Timeline, ShowsWhereAHundredSecondsWent) {
  const Timeline timeline = trace(
      slow_worker(), {event("Pulled", 38), event("Pulling", 2), event("Pulled", 91, "", "b")});
  EXPECT_EQ(stages(timeline), ".1 -1 =36 ~53 -1 +10");
  EXPECT_FALSE(timeline.pulls_unknown);
}

TEST(Timeline, CountsAPullAsSetUpOnceEventsHaveExpired) {
  EXPECT_EQ(stages(trace(slow_worker())), ".1 -37 ~53 -1 +10");
  EXPECT_TRUE(trace(slow_worker()).pulls_unknown);
  EXPECT_EQ(stages(trace(slow_worker(), {event("Pulling", 2)})), ".1 -1 =36 ~53 -1 +10");
}

TEST(Timeline, EndsInTheStageThatAPodIsIn) {
  EXPECT_EQ(stages(trace(pod({}))), ".>");
  EXPECT_EQ(stages(trace(pod({condition("PodScheduled", false, 0)}))), ".>");
  EXPECT_EQ(stages(trace(pod({scheduled()}))), ".1 ->");
  EXPECT_EQ(stages(trace(pod({scheduled()}), {event("Pulling", 2)})), ".1 -1 =>");
  EXPECT_EQ(stages(trace(pod({scheduled(), "state: {waiting: {reason: ImagePullBackOff}}"}))),
            ".1 =>");
  EXPECT_EQ(stages(trace(pod({.conditions = scheduled(), .wait = running(3)}))), ".1 -2 ~>");
  EXPECT_EQ(stages(trace(pod({scheduled() + condition("Ready", false, 1), running(3)}))),
            ".1 -2 #>");
  const std::string gated = scheduled() + condition("ContainersReady", true, 9);
  EXPECT_EQ(stages(trace(pod({gated, running(1)}))), ".1 #8 +>");
}

TEST(Timeline, TellsRaysStartFromReadinessByTheProbes) {
  EXPECT_EQ(
      stages(trace(pod({.conditions = ready(21), .ray = running(1), .container = kuberay_probe}))),
      ".1 #15 +5");
  const Pod quick = pod({.conditions = ready(21), .ray = running(1), .container = rayway_probes});
  EXPECT_EQ(stages(trace(quick, {event("Unhealthy", 4, "Startup probe failed")})), ".1 #20");
  EXPECT_EQ(stages(trace(quick, {event("Unhealthy", 6, "Readiness probe failed")})), ".1 #5 +15");
}

TEST(Timeline, OfARestartedPodIsItsLatestStart) {
  const std::string earlier = ", restartCount: 2, lastState: " + ended(5, 90000);
  EXPECT_EQ(stages(trace(pod({ready(90018), running(90010) + earlier}), {}, at(20))), "x10 #8");
  EXPECT_EQ(
      stages(trace(pod({scheduled(), "state: {waiting: {reason: CrashLoopBackOff}}" + earlier}))),
      "x>");
}

TEST(Timeline, DoesNotTakeALaterChangeOfReadinessForASlowStart) {
  for (const Timeline& timeline :
       {trace(pod({ready(600), running(2)}), {}, at(20)), trace(pod({ready(90000), running(2)})),
        trace(pod({scheduled() + condition("Ready", false, 600), running(2)}))}) {
    EXPECT_EQ(stages(timeline), ".1 -1");
    EXPECT_TRUE(timeline.end_unknown);
  }
  EXPECT_EQ(stages(trace(pod({ready(600), running(2)}), {}, at(600))), ".1 -1 #598");
}

TEST(Timeline, OfAPodThatHasEndedStopsGrowing) {
  EXPECT_EQ(stages(trace(pod(
                {.conditions = scheduled(), .ray = "state: " + ended(2, 7), .phase = "Failed"}))),
            ".1 -1 #5");
  EXPECT_EQ(stages(trace(pod({.conditions = scheduled(), .phase = "Failed"}))), ".1");
}

Snapshot snapshot_of(std::vector<Pod> pods, const std::string& patch = "{status: {state: ready}}") {
  const Workload cluster = workload(ray::clusters, patch);
  return {.ns = "ns", .subject = cluster, .clusters = {{"c", cluster}}, .pods = std::move(pods)};
}

TEST(Timeline, HasNoGapsAndFitsTheScreenWhateverTheClocksSay) {
  std::mt19937 random(1);
  const auto any = [&] {
    return random() % 4 == 0 ? std::nullopt : std::optional(at(static_cast<int>(random() % 300)));
  };
  Snapshot snapshot = snapshot_of({slow_worker()});
  snapshot.events = {event("Pulling", 0), event("Pulled", 0), event("Pulling", 0, "", "b")};
  Pod& odd = snapshot.pods.front();
  for (int round = 0; round < 500; ++round) {
    for (auto* time : {&odd.scheduled, &odd.wait_started, &odd.wait_ended, &odd.ray_started,
                       &odd.containers_ready, &odd.readiness_changed}) {
      *time = any();
    }
    for (Event& each : snapshot.events) each.first = any().value_or(at(0));
    odd.ready = random() % 2 == 0;
    odd.meta.key.name.assign(1 + random() % 80, 'p');
    const View view = make_view(snapshot);
    std::optional reached = odd.created;
    for (const Span& span : view.clusters[0].pods[0].timeline.spans) {
      ASSERT_EQ(span.start, reached);
      ASSERT_GT(span.end.value_or(base::Time::max()), span.start);
      reached = span.end;
    }
    const Screen screen{.now = at(static_cast<int>(random() % 400)), .width = 45 + random() % 80};
    const std::string bars = draw_bars(view.clusters[0].pods, screen);
    for (const std::string_view line : base::split(bars, '\n')) {
      ASSERT_LE(line.size(), screen.width) << bars;
    }
  }
}

TEST(Page, ReadsWithoutColour) {
  Snapshot snapshot = snapshot_of(
      {slow_worker(),
       pod({.conditions = ready(51), .ray = running(1), .name = "h", .type = "head"})},
      "{spec: {rayVersion: 2.54.0, headGroupSpec: {template: {spec: {containers:"
      " [{image: 'rayproject/ray:2.54.0-py311-gpu'}]}}}}, status: {state: ready, desiredCPU: '2',"
      " desiredGPU: '0', readyWorkerReplicas: 1, desiredWorkerReplicas: 1, head: {serviceName: "
      "s}}}");
  snapshot.events = {event("Pulling", 2), event("Pulled", 38)};
  EXPECT_EQ(to_text(make_view(snapshot), {.now = at(200), .width = 65}),
            R"(raycluster/c in namespace ns
  State        Ready
  Age          3m20s
  Workers      1 of 1 ready
  URL          ray://s.ns.svc:10001
  Dashboard    http://s.ns.svc:8265
  Versions     Ray 2.54.0, Python 3.11 (declared)
  Image        rayproject/ray:2.54.0-py311-gpu
  Resources    2 CPU

Start-up
  h     51s  .#########################
    scheduling 1s, Ray start 50s
  p   1m42s  .-=================~~~~~~~~~~~~~~~~~~~~~~~~~~~-++++
    scheduling 1s, set-up 2s, image pull 36s, waiting for the
    head 53s, readiness 10s
  . scheduling  - set-up  = image pull  ~ waiting for the head
  # Ray start  + readiness
)");
  snapshot.running.emplace("c", ray::Runtime{"2.61.0", "3.12.1"});
  EXPECT_THAT(to_text(make_view(snapshot), {}),
              HasSubstr("Ray 2.61.0, Python 3.12.1 (running; spec.rayVersion says 2.54.0)"));
}

TEST(Page, OfThousandsOfPodsShowsTheHeadTheUnreadyAndTheSlowest) {
  std::vector<Pod> pods(4000, pod({ready(9), running(1)}));
  pods.resize(4997, pod({.conditions = scheduled(), .wait = running(3), .name = "waiting"}));
  pods.push_back(pod({.conditions = ready(70), .ray = running(1), .name = "slowest"}));
  pods.push_back(pod({.conditions = condition("PodScheduled", false, 0), .name = "stuck"}));
  pods.push_back(pod({.conditions = ready(2), .ray = running(1), .name = "h", .type = "head"}));
  const std::string text = to_text(make_view(snapshot_of(pods)), {.now = at(100)});
  EXPECT_LT(std::ranges::count(text, '\n'), 30) << text;
  EXPECT_THAT(text, testing::ContainsRegex("Start-up\n  h .*\n  stuck .*\n  slowest "));
  EXPECT_THAT(text, HasSubstr("waiting is waiting for the head (and 996 more like it)"));
  EXPECT_THAT(text, HasSubstr("and 4992 more: 3999 ready (median 9s), 993 not ready"));
}

TEST(Page, SaysWhatOnlyAnEventKnows) {
  Snapshot snapshot = snapshot_of({pod({scheduled()})}, "{}");
  snapshot.events = {event("FailedMount", 3, "no secret"),
                     event("InvalidRayClusterSpec", 1, "bad")};
  snapshot.events.back().subject = "c-uid";
  const std::string text = to_text(make_view(snapshot), {});
  EXPECT_THAT(text, HasSubstr("State        Invalid\n  Waiting      bad\n"));
  EXPECT_THAT(text, HasSubstr("worker pod p is not set up (FailedMount): no secret"));
}

TEST(Page, OfAServiceShowsEachClusterOrThatItIsMissing) {
  Snapshot snapshot = snapshot_of({});
  snapshot.subject = workload(ray::serve_services,
                              "{status: {activeServiceStatus: {rayClusterName: c},"
                              " pendingServiceStatus: {rayClusterName: d}}}");
  snapshot.clusters["d"];
  const std::string text = to_text(make_view(snapshot), {});
  EXPECT_THAT(text, HasSubstr("raycluster/c, its active cluster\n  State        Ready"));
  EXPECT_THAT(text, HasSubstr("raycluster/d does not exist"));
  EXPECT_THAT(text, HasSubstr("http://c-serve-svc.ns.svc:8000"));
}

Snapshot service_snapshot(const std::string& patch = "{}") {
  const std::string start = upgrading("{type: UpgradeInProgress, status: 'True'}");
  const auto child = [](const std::string& name, const std::string& owner) {
    return workload(ray::clusters, "{metadata: {name: " + name +
                                       ", annotations: {rayway.dev/retired-at: @10},"
                                       " ownerReferences: [{controller: true, uid: " +
                                       owner + "}]}}");
  };
  return {.ns = "ns",
          .subject = workload(ray::serve_services, base::to_text(merged(yaml(start), yaml(patch)))),
          .clusters = {{"c", workload(ray::clusters, "{}")},
                       {"d", workload(ray::clusters, "{metadata: {name: d}}")}},
          .labelled_clusters = {child("c", "c-uid"), child("old", "c-uid"), child("alien", "x")}};
}

TEST(Page, OfAnUpgradeHasBarsAndTheClustersThatDrain) {
  const View view =
      make_view(service_snapshot("{metadata: {annotations: {rayway.dev/serve-url: 'https://s', "
                                 "rayway.dev/token-secret: t}}}"));
  const std::string text = to_text(view, {.now = at(50)});
  EXPECT_THAT(text, HasSubstr(R"(
  Serve        https://s
  Token Secret t

Upgrade
  raycluster/c is active
    traffic    ##############......  70%
    capacity   #################### 100%
  raycluster/d is pending
    traffic    ######..............  30%
    capacity   ##########..........  50%
  raycluster/old is draining, for 40s

raycluster/c, its active cluster
)"));
  const json::value document = to_json(view);
  EXPECT_EQ(document.at("state"), "Upgrading");
  EXPECT_EQ(document.at("percent"), 30);
  EXPECT_EQ(document.at_pointer("/clusters/1/capacityPercent"), 50);
  EXPECT_EQ(document.at_pointer("/clusters/2/role"), "draining");

  const View odd = make_view(service_snapshot(
      "{status: {pendingServiceStatus: {trafficRoutedPercent: -5, targetCapacity: 999}}}"));
  EXPECT_THAT(ChangeLog(view).advance(odd, at(0)), HasSubstr("traffic 0%, capacity 100%"));
  EXPECT_THAT(ChangeLog(view).advance(odd, at(0)), HasSubstr("rayservice/c is Upgrading 0%"));
}

TEST(Page, OfAServiceQuotesServeWithoutItsEscapes) {
  const View view = make_view(service_snapshot(R"({status: {
      conditions: [{type: Ready, status: 'True'}, {type: SpecNotApplied, status: 'True', message: "\e"}],
      pendingServiceStatus: {applicationStatuses: {"a\e": {status: UNHEALTHY, serveDeploymentStatuses: {
        Well: {status: HEALTHY}, Ill: {status: "UNHEALTHY\e", message: "x\n\ny\n\e[2JKeyError"}}}}}}})"));
  for (const std::string& output :
       {to_text(view, {}), base::to_text(to_json(view)), ChangeLog(View()).advance(view, at(0))}) {
    EXPECT_THAT(output,
                HasSubstr("a? is UNHEALTHY; its deployment Ill is UNHEALTHY?: x ... ?[2JKeyError"));
    EXPECT_THAT(output, Not(HasSubstr("deployment Well")));
    EXPECT_EQ(output, base::printable(output));
  }
}

TEST(Page, DoesNotTakeAWorkerWithoutAReplicaForASlowStart) {
  const auto page = [](const std::string& started, const std::string& path) {
    return to_text(make_view(snapshot_of(
                       {pod({.conditions = scheduled(),
                             .ray = running(3) + ", started: " + started,
                             .container = "readinessProbe: {httpGet: {path: " + path + "}}"})})),
                   {.now = at(9000)});
  };
  EXPECT_THAT(page("true", "/-/healthz"), HasSubstr("only once a Serve replica runs on it"));
  EXPECT_THAT(page("true", "/-/healthz"), Not(HasSubstr("going on")));
  EXPECT_THAT(page("false", "/-/healthz"), HasSubstr("going on"));
  EXPECT_THAT(page("true", "/api/healthz"), HasSubstr("going on"));
}

TEST(Table, AlignsItsColumnsAndCutsDetailsOnlyOnATerminal) {
  const View view = make_view(
      {.rows = {workload(ray::jobs, "{metadata: {name: a}}"),
                workload(ray::clusters, "{status: {state: ready, head: {serviceName: s}}}")}});
  EXPECT_EQ(to_text(view, {.now = at(61), .width = 75}),
            "NAMESPACE  NAME          STATE    WORKERS  RAY  AGE   DETAIL\n"
            "ns         raycluster/c  Ready    0/0      -    1m1s\n"
            "ns         rayjob/a      Pending  -        -    1m1s  no operator has re...\n");
  EXPECT_THAT(to_text(view, {}), HasSubstr("reported on it yet"));
}

TEST(Output, HasNoEscapeOrLineBreakOfAnObjects) {
  const std::string text = R"("x\e]0;t\a\u009b2J\ny")";
  const View view = make_view(snapshot_of(
      {pod({std::format("{{type: PodScheduled, status: 'False', message: {}}}", text)})},
      std::format("{{metadata: {{annotations: {{rayway.dev/url: {0}}}}}, spec: {{rayVersion: {0}}},"
                  " status: {{state: failed, reason: {0}}}}}",
                  text)));
  for (const std::string& output :
       {to_text(view, {}), draw_table({&*view.subject, 1}, true, {}), base::to_text(to_json(view)),
        ChangeLog(View()).advance(view, at(0))}) {
    EXPECT_THAT(output, HasSubstr("x?]0;t??2J y"));
    EXPECT_EQ(output, base::printable(output));
    EXPECT_THAT(output, Not(HasSubstr("\ny")));
  }
}

TEST(ChangeLog, HasALineForEachChangeAndNoneForTimePassing) {
  const View first = make_view(snapshot_of({pod({scheduled()}), pod({.name = "q"})}));
  ChangeLog log(first);
  EXPECT_EQ(log.advance(first, at(50)), "");
  const std::string lines =
      log.advance(make_view(snapshot_of({pod({ready(9), running(1)})})), at(9));
  EXPECT_THAT(base::split(lines, '\n'),
              ElementsAre("2026-01-01T00:00:09Z pod/q is gone",
                          "2026-01-01T00:00:09Z pod/p is ready after 9s"));
  EXPECT_EQ(log.advance(deletion_of(*first.subject), at(10)),
            "2026-01-01T00:00:10Z raycluster/c was deleted\n");
}

TEST(Redrawer, GoesBackOverExactlyWhatItDrew) {
  Redrawer redrawer;
  EXPECT_THAT(redrawer.draw("1\n2\n", 80, 5), Not(HasSubstr("A")));
  EXPECT_EQ(redrawer.draw("1\n2\n", 80, 5), "");
  const std::string tall = redrawer.draw("1\n2\n3\n4\n5\n", 80, 5);
  EXPECT_THAT(tall, testing::StartsWith("\r\x1b[2A"));
  EXPECT_THAT(tall, HasSubstr("3\n\x1b[K(2 more lines)\n"));
  EXPECT_THAT(redrawer.draw("1\n", 80, 5), testing::StartsWith("\r\x1b[4A"));
  EXPECT_THAT(redrawer.draw("1\n", 40, 5), testing::StartsWith("\x1b[H"));
}

}  // namespace
}  // namespace rayway::status
