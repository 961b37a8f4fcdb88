#include "route/kubernetes_route.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "base/encoding.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"

namespace rayway::route {
namespace {

using namespace std::chrono_literals;
using ray::testing::Edits;
using ray::testing::merged;
using ray::testing::yaml;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using State = Route::State;
using Use = KubernetesRoute::Use;

const Edits with_token{.spec = "{authOptions: {mode: token}}"};
const std::string terminating = "{metadata: {deletionTimestamp: '2030-01-01T00:09:00Z'}}";

// Ray's container started at 00:01:00; `turned` is when readiness last changed.
std::string status(std::string_view ready, std::string_view turned = "00:01:10",
                   std::string_view more = "restartCount: 0") {
  return std::format(R"(
      status:
        phase: Running
        podIP: 10.1.0.1
        conditions: [{{type: Ready, status: '{}', lastTransitionTime: '2030-01-01T{}Z'}}]
        containerStatuses:
          - {{name: ray, state: {{running: {{startedAt: '2030-01-01T00:01:00Z'}}}}, {}}})",
                     ready, turned, more);
}

HeadFacts head_of(const Edits& edits, const std::vector<std::string>& patches = {status("True")}) {
  const ray::Cluster cluster = ray::testing::make_cluster(edits);
  const ray::ClusterSpec spec(cluster);
  json::value pod = merged(ray::build_pod(cluster, spec, spec.head(), "svc", {}),
                           yaml("{metadata: {name: h, uid: h1}}"));
  for (const std::string& patch : patches) pod = merged(std::move(pod), yaml(patch));
  return HeadFacts::read(pod);
}

ClusterFacts cluster_of(const Edits& edits, const std::string& patch = "{}") {
  return ClusterFacts::read(merged(ray::testing::manifest(edits), yaml(patch)));
}

base::Result<json::value> secret(const base::StringMap& values) {
  json::object data;
  for (const auto& [key, value] : values) data[key] = base::to_base64(value);
  return json::value{{"data", std::move(data)}};
}

base::Result<json::value> refusal(int code, std::string reason, std::string message = "") {
  return std::unexpected(
      base::Error{base::ErrorKind::remote, std::move(message), code, std::move(reason)});
}

struct Followed {
  Followed(const ClusterFacts& cluster, const std::optional<HeadFacts>& head) {
    see(cluster, head);
  }
  explicit Followed(const Edits& edits) : Followed(cluster_of(edits), head_of(edits)) {}

  bool see(const ClusterFacts& cluster, const std::optional<HeadFacts>& head) {
    return follower.observe(cluster, head ? &*head : nullptr, now);
  }
  Route after(const base::Result<json::value>& reply, Use use = Use::token) {
    follower.take(use, follower.revision(), reply);
    return route();
  }
  [[nodiscard]] Route route() const { return follower.route(now); }

  KubernetesRoute follower;
  base::Instant now;
};

TEST(KubernetesRoute, ServesOnceReadyAndUntilRayRestarts) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "the head pod is waiting for the scheduler"},
      {{status("False", "00:00:50")}, "the head pod has not passed the probes of container ray"},
      {{status("True")}, ""},
      {{status("False", "00:05:00")}, ""},
      {{status("False", "00:01:01", "restartCount: 1")}, "the head pod has not passed"},
      {{status("False", "00:05:00", "started: false")}, "the head pod has not passed"},
      {{status("False", "00:05:00"), "{status: {phase: Failed}}"}, "the head pod has ended"},
      {{status("True"), "{status: {podIP: null}}"}, "the head pod has no address yet"},
      {{status("True"), terminating}, "the last head pod is terminating"},
  };
  for (const auto& [patches, detail] : cases) {
    const Route route = Followed(cluster_of({}), head_of({}, patches)).route();
    EXPECT_EQ(route.state, detail.empty() ? State::serving : State::starting) << route.detail;
    EXPECT_EQ(route.host, detail.empty() ? "10.1.0.1" : "");
    EXPECT_THAT(route.detail, HasSubstr(detail));
  }
  EXPECT_NE(head_of({}).incarnation,
            head_of({}, {status("True", "00:01:10", "restartCount: 1")}).incarnation);
}

TEST(KubernetesRoute, AdmitsNobodyToAHeadThatIsOlderThanTheRecordOfSleep) {
  const ClusterFacts cluster =
      cluster_of({.metadata = "{annotations: {rayway.dev/asleep-since: '2030-01-01T00:05:00Z'}}"});
  const auto made_at = [](std::string_view time) {
    return head_of({},
                   {status("True"),
                    std::format("{{metadata: {{creationTimestamp: '2030-01-01T{}Z'}}}}", time)});
  };
  for (const auto& head : {std::optional<HeadFacts>(), std::optional(made_at("00:00:00"))}) {
    const Route route = Followed(cluster, head).route();
    EXPECT_EQ(route.state, State::starting);
    EXPECT_TRUE(route.asleep);
    EXPECT_EQ(route.sleep_mark, "c-uid");
  }
  EXPECT_EQ(Followed(cluster, made_at("00:06:00")).route().state, State::serving);
  EXPECT_EQ(Followed(Edits()).route().sleep_mark, "");
}

TEST(KubernetesRoute, SaysWhyThereIsNoHead) {
  const std::string quota =
      "{status: {conditions: [{type: ReplicaFailure, status: 'True', message: over quota}]}}";
  const auto refused = [](int generation) {
    return std::format(
        "{{status: {{conditions: [{{type: Ready, reason: InvalidSpec, message: not here, "
        "observedGeneration: {}}}]}}}}",
        generation);
  };
  const std::vector<std::tuple<ClusterFacts, State, std::string>> cases{
      {cluster_of({}), State::starting, "not made yet"},
      {cluster_of({}, quota), State::starting, "over quota"},
      {cluster_of({.spec = "{suspend: true}"}), State::suspended, ""},
      {cluster_of({.worker = "{minReplicas: 3, maxReplicas: 2}"}), State::unusable, "Replicas"},
      {cluster_of({.spec = "{managedBy: kueue.x-k8s.io/multikueue}"}), State::unusable,
       "managedBy"},
      {cluster_of({.spec = "{gcsFaultToleranceOptions: {redisAddress: r}}"}), State::starting, ""},
      {cluster_of({}, refused(1)), State::unusable, "not here"},
      {cluster_of({}, refused(0)), State::starting, "not made yet"},
  };
  for (const auto& [cluster, state, detail] : cases) {
    const Route route = Followed(cluster, std::nullopt).route();
    EXPECT_EQ(route.state, state) << route.detail;
    EXPECT_THAT(route.detail, HasSubstr(detail));
  }
}

TEST(KubernetesRoute, AHeadServesWhateverBecomesOfItsSpec) {
  const Edits before{.head = "{rayStartParams: {dashboard-port: '1', ray-client-server-port: '2'}}",
                     .container =
                         "{ports: [{name: dashboard, containerPort: 7}, "
                         "{name: serve, containerPort: 3}]}"};
  const Edits now{.head = "{rayStartParams: {port: '4'}}", .worker = "{minReplicas: -1}"};
  const Route route = Followed(cluster_of(now), head_of(before)).route();
  EXPECT_EQ(route.state, State::serving);
  EXPECT_THAT(route.ports, ElementsAre(2, 1, 6379, 3, 9000));
}

TEST(KubernetesRoute, TakesPortsFromTheSpecWhereTheUserStartsRay) {
  const Edits edits{.head = "{rayStartParams: {port: '4'}}",
                    .container = "{args: ['ray start --head --port 4']}"};
  EXPECT_THAT(Followed(edits).route().ports, ElementsAre(10001, 8265, 4, 8000, 9000));
}

TEST(KubernetesRoute, ChoosesAPodThatThisClusterControls) {
  const auto pod = [](const std::vector<std::string>& patches) {
    return std::make_shared<const HeadFacts>(head_of({}, patches));
  };
  const auto foreign =
      pod({status("True"), "{metadata: {ownerReferences: [{uid: old, controller: true}]}}"});
  const auto leaving = pod({status("True"), terminating});
  const auto pending = pod({});
  const auto serving = pod({status("True")});
  const ClusterFacts cluster = cluster_of({});
  EXPECT_EQ(choose_head(cluster, std::array{foreign}), nullptr);
  EXPECT_EQ(choose_head(cluster, std::array{foreign, leaving, pending}), pending.get());
  EXPECT_EQ(choose_head(cluster, std::array{pending, serving, leaving}), serving.get());
}

TEST(KubernetesRoute, KnowsItsTokenBeforeThereIsAHead) {
  Followed followed(cluster_of({.spec = "{authOptions: {}, suspend: true}"}), std::nullopt);
  EXPECT_EQ(followed.follower.secret(Use::token), "c");
  const Route suspended = followed.after(secret({{"auth_token", " \tt=\r\n"}}));
  EXPECT_EQ(std::pair(suspended.state, suspended.token), std::pair(State::suspended, "t="));

  EXPECT_TRUE(followed.see(cluster_of(with_token), head_of(with_token)));
  EXPECT_EQ(followed.route().state, State::serving);
  EXPECT_FALSE(followed.see(cluster_of(with_token), head_of(with_token)));
}

TEST(KubernetesRoute, ReadsOneLineOfATokenFile) {
  Followed followed({.spec = "{rayVersion: 2.61.0}", .container = "{envFrom: [{prefix: P}]}"});
  EXPECT_EQ(followed.after(secret({{"auth_token", "t \nmore"}})).token, "t");
}

TEST(KubernetesRoute, IsUnusableWhenItsSecretStaysOutOfReach) {
  const std::vector<std::pair<base::Result<json::value>, std::string>> cases{
      {refusal(404, "NotFound"), "Secret ns/c does not exist"},
      {refusal(403, "Forbidden", R"(secrets "c": User "system:serviceaccount:sys:gw" cannot get)"),
       "--role=rayway-gateway-c --serviceaccount=sys:gw"},
      {refusal(403, "Forbidden", R"(User "jo" cannot get)"), "--user=jo"},
      {secret({{"other", "t"}}), "has no key auth_token"},
      {secret({{"auth_token", "a\r\nx-evil: b"}}), "cannot go in a header"},
      {secret({{"auth_token", std::string(300'000, 'a')}}), "too large"},
  };
  for (const auto& [reply, detail] : cases) {
    Followed followed(with_token);
    EXPECT_EQ(followed.after(reply).state, State::starting);
    followed.now += KubernetesRoute::grace;
    const Route route = followed.route();
    EXPECT_EQ(route.state, State::unusable);
    EXPECT_THAT(route.detail, HasSubstr(detail));
    EXPECT_EQ(route.token + route.host, "");
    EXPECT_EQ(followed.after(secret({{"auth_token", "t"}})).state, State::serving);
  }
}

TEST(KubernetesRoute, KeepsItsTokenThroughAnOutageButNotARevocation) {
  Followed followed(with_token);
  followed.now += 1h;
  EXPECT_EQ(followed.after(refusal(500, "InternalError")).state, State::starting);
  followed.after(secret({{"auth_token", "t"}}));
  EXPECT_EQ(followed.after(base::fail(base::ErrorKind::timeout, "")).token, "t");
  EXPECT_EQ(followed.after(refusal(404, "NotFound")).token, "");
}

TEST(KubernetesRoute, ATokenDoesNotOpenALaterClusterOfTheSameName) {
  Followed followed(with_token);
  followed.after(secret({{"auth_token", "t"}}));
  const std::uint64_t revision = followed.follower.revision();
  EXPECT_TRUE(followed.see(cluster_of(with_token, "{metadata: {uid: later}}"), std::nullopt));
  followed.follower.take(Use::token, revision, secret({{"auth_token", "t"}}));
  EXPECT_EQ(followed.route().token, "");
}

TEST(KubernetesRoute, AHeadThatRunsTlsNeedsItsSecretNamed) {
  Edits edits{.container = "{env: [{name: RAY_USE_TLS, value: '1'}]}"};
  Followed followed(edits);
  EXPECT_EQ(followed.route().state, State::unusable);
  EXPECT_THAT(followed.route().detail, HasSubstr("rayway.dev/gateway-tls-secret"));

  edits.metadata = "{annotations: {rayway.dev/gateway-tls-secret: tls}}";
  EXPECT_TRUE(followed.see(cluster_of(edits), head_of(edits)));
  EXPECT_EQ(followed.route().state, State::starting);
  const Route route =
      followed.after(secret({{"ca.crt", "a"}, {"tls.crt", "c"}, {"tls.key", "k"}}), Use::tls);
  EXPECT_EQ(route.state, State::serving);
  EXPECT_EQ(route.tls, (HeadTls{"a", "c", "k"}));
}

}  // namespace
}  // namespace rayway::route
