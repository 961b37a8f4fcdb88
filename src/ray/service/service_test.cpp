#include <gmock/gmock.h>

#include <format>
#include <random>

#include "ray/service/claims.hpp"
#include "ray/service/clusters.hpp"
#include "ray/service/config.hpp"
#include "ray/service/front.hpp"
#include "ray/service/question.hpp"
#include "ray/service/validation.hpp"
#include "ray/testing.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;
using base::JsonView;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::merged;
using testing::yaml;

Service make_service(const std::string& spec, const std::string& annotations = "{}") {
  const json::value usual{{"rayClusterConfig", testing::manifest().at("spec")}};
  return Service::read(json::value{
      {"metadata", {{"name", "s"}, {"namespace", "ns"}, {"annotations", yaml(annotations)}}},
      {"spec", merged(usual, yaml(spec))}});
}

std::string problems_of(const std::string& spec, const std::string& annotations = "{}") {
  const Service service = make_service(spec, annotations);
  return describe(validate(service, ServiceSpec(service), {}));
}

std::string incremental(std::string_view options) {
  return std::format(
      "{{upgradeStrategy: {{type: NewClusterWithIncrementalUpgrade, clusterUpgradeOptions: {}}}}}",
      base::to_text(
          merged(yaml("{stepSizePercent: 10, intervalSeconds: 1, gatewayClassName: rayway}"),
                 yaml(options))));
}

TEST(ServiceValidation, NamesTheFieldAtFault) {
  EXPECT_EQ(problems_of("{}"), "");
  EXPECT_EQ(problems_of(incremental("{}"), "{ray.io/initializing-timeout: 1h5m}"), "");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{rayClusterConfig: null}", "spec.rayClusterConfig: is missing"},
      {"{rayClusterConfig: {upgradeStrategy: {type: Recreate}}}",
       "spec.rayClusterConfig.upgradeStrategy"},
      {"{rayClusterConfig: {headGroupSpec: {headService: {metadata: {name: x}}}}}",
       "headService.metadata.name"},
      {"{upgradeStrategy: {type: Rolling}}", "spec.upgradeStrategy.type"},
      {"{upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}}", "clusterUpgradeOptions:"},
      {"{rayClusterDeletionDelaySeconds: -1}", "rayClusterDeletionDelaySeconds"},
      {"{serveConfigV2: 'import_path: a'}", "a list `applications`"},
      {incremental("{maxSurgePercent: 5}"), "stepSizePercent"},
      {incremental("{maxSurgePercent: 101}"), "maxSurgePercent: "},
      {incremental("{intervalSeconds: 0}"), "intervalSeconds"},
      {incremental("{gatewayClassName: istio}"), "enableInTreeAutoscaling"}};
  for (const auto& [spec, words] : cases) EXPECT_THAT(problems_of(spec), HasSubstr(words)) << spec;
  for (const std::string key :
       {"ray.io/initializing-timeout", "rayway.dev/drain-timeout", "rayway.dev/upgrade"}) {
    EXPECT_THAT(problems_of("{}", std::format("{{{}: '0'}}", key)), HasSubstr(key));
  }
}

TEST(ServeConfig, ReadsTheSameHoweverItWasSaved) {
  const std::string clean =
      ServeConfig::parse("applications:\n- import_path: a\n- name: b\n")->body(100);
  for (const char* text : {"\xEF\xBB\xBF"
                           "applications:\r\n- import_path: a\r\n- name: b\r\n",
                           "---\n# mine\napplications: [&a {import_path: a}, {name: b}]\n---\n",
                           R"({"applications": [{"import_path": "a"}, {"name": "b"}]})"}) {
    const auto config = ServeConfig::parse(text);
    ASSERT_TRUE(config) << text;
    EXPECT_EQ(config->body(100), clean);
    EXPECT_THAT(config->applications, ElementsAre("default", "b"));
  }
  EXPECT_THAT(ServeConfig::parse("# nothing\n")->tree, IsEmpty());
  EXPECT_THAT(ServeConfig::parse(std::string(max_serve_config_size + 1, '#')).error().message,
              HasSubstr("200 KiB"));
}

TEST(ServeConfig, ScalesTheUsersOwnCapacity) {
  const auto config = ServeConfig::parse("{target_capacity: 50, applications: []}");
  EXPECT_EQ(base::parse_json(config->body(40))->at("target_capacity"), 20.0);
  EXPECT_EQ(base::parse_json(config->body(100))->at("target_capacity"), 50);
}

TEST(ServeReport, KeepsTheEndOfATracebackAndStaysSmall) {
  EXPECT_EQ(shorten_serve_message("\x1b[36mray::a()\x1b[39m failed\n"), "ray::a() failed");
  EXPECT_THAT(shorten_serve_message(std::string(9000, 'x') + "KeyError"), EndsWith("KeyError"));
  std::mt19937 random(1);
  json::object applications;
  for (int i = 0; i < 1500; ++i) {
    std::string noise(random() % 2000, ' ');
    for (char& letter : noise) letter = std::string_view("\x1b[3;m\xc3\xa9 ").at(random() % 8);
    const json::object health{{"status", "UNHEALTHY"}, {"message", noise}};
    applications[std::to_string(i)] = merged(health, {{"deployments", {{"d", health}}}});
  }
  ServiceStatus status{.active = {.name = "c", .traffic = 100}};
  status.active.applications =
      ServeReport::read(json::value{{"applications", applications}}).applications;
  const std::string stored = base::to_text(status.to_json());
  EXPECT_LT(stored.size(), 400'000);
  EXPECT_EQ(ServiceStatus::read(base::parse_json(stored).value()), status);
}

TEST(ServeService, StartsFromTheUsersAndKeepsItsOwnSelector) {
  const Service service = make_service(
      "{serveService: {metadata: {name: mine, labels: {a: b}}, spec: {type: NodePort, selector: "
      "{x: y}, ports: [{name: serve, port: 80, targetPort: 8000}]}}}");
  const Cluster cluster =
      testing::make_cluster({.container = "{ports: [{name: serve, containerPort: 8000}, {name: "
                                          "serve-grpc, containerPort: 9000}]}"});
  const json::value built = build_serve_service(service, ServiceSpec(service), cluster, true);
  EXPECT_EQ(built.at_pointer("/metadata/name"), "mine");
  EXPECT_EQ(built.at_pointer("/metadata/labels/a"), "b");
  EXPECT_EQ(
      built.at("spec"),
      yaml("{type: NodePort, selector: {ray.io/cluster: c, ray.io/serve: 'true'}, ports: [{name: "
           "serve, port: 80, targetPort: 8000}, {name: serve-grpc, port: 9000, protocol: TCP}]}"));
}

TEST(ServiceCluster, GetsTheUsersAnnotationsButOpensNothing) {
  const Service service = make_service(
      "{}", "{team: a, rayway.dev/public-serve: 'true', rayway.dev/disruption-budget: '1'}");
  const json::value built = build_service_cluster(service, ServiceSpec(service), "s-1", false);
  const JsonView annotations = JsonView(built)["metadata"]["annotations"];
  EXPECT_EQ(annotations["team"].text(), "a");
  EXPECT_EQ(annotations["rayway.dev/disruption-budget"].text(), "1");
  EXPECT_FALSE(annotations["rayway.dev/public-serve"].present());
}

TEST(Claims, CountUntilTheyAreWithdrawnOrLeftUnrenewed) {
  json::value lease = json::object();
  base::Time wall{500'000h};
  const auto claim = [&](std::string_view replica, const ClaimMarks& marks) {
    lease = merged(lease, claim_patch(replica, marks, lease, wall += 1s));
  };
  ClaimLedger ledger;
  const base::Instant start;
  claim("dead", {"x"});
  claim("live", {"y"});
  EXPECT_THAT(ledger.take(lease, start), ElementsAre("x", "y"));
  EXPECT_THAT(ledger.witnessed(), IsEmpty());
  claim("live", {"y"});
  EXPECT_THAT(ledger.take(lease, start + 1s), ElementsAre("x", "y"));
  EXPECT_THAT(ledger.witnessed(), ElementsAre("y"));
  EXPECT_THAT(ledger.take(lease, start + claim_lifetime), ElementsAre("y"));
  ledger.forget();
  claim("live", {});
  EXPECT_THAT(ledger.take(lease, start + 1min), ElementsAre("x"));
  wall += 2h;
  claim("live", {});
  EXPECT_THAT(JsonView(lease)["metadata"]["annotations"].members(), IsEmpty());
}

}  // namespace
}  // namespace rayway::ray
