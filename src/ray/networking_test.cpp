#include "ray/networking.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"
#include "ray/validation.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using ::testing::HasSubstr;
using testing::make_cluster;

const std::string in_mesh = "{annotations: {rayway.dev/mesh: istio}}";

json::value head_container(const testing::Edits& edits, const Settings& settings) {
  const Cluster cluster = make_cluster(edits);
  const ClusterSpec spec(cluster);
  const json::value pod = build_pod(cluster, spec, spec.head(), "head", settings);
  return JsonView(pod)["spec"]["containers"].at(0).value();
}

TEST(Ipv6, RayListensOnThePodsAddressUnlessTheSpecNamesAnother) {
  const json::value usual =
      head_container({.head = "{rayStartParams: {dashboard-host: 0.0.0.0}}"}, {.ipv6 = true});
  const JsonView env = JsonView(usual)["env"];
  EXPECT_EQ(env.at(0)["valueFrom"]["fieldRef"]["fieldPath"].text(), "status.podIP");
  EXPECT_EQ(env.find("name", "RAY_ADDRESS")["value"].text(), "[$(RAYWAY_POD_IP)]:6379");
  const std::string command = env.find("name", "KUBERAY_GEN_RAY_START_CMD")["value"].string();
  EXPECT_THAT(command, HasSubstr(" --dashboard-host=:: "));
  EXPECT_THAT(command, HasSubstr(" --node-ip-address=$(RAYWAY_POD_IP)"));

  const json::value own =
      head_container({.head = "{rayStartParams: {dashboard-host: '::1', node-ip-address: $MINE}}"},
                     {.ipv6 = true});
  const std::string script = JsonView(own)["args"].at(0).string();
  EXPECT_TRUE(script.contains("host=::1") && script.contains("address=$MINE")) << script;
  EXPECT_FALSE(base::to_text(head_container({}, {})).contains("RAYWAY_POD_IP"));
}

TEST(Ipv6, ServeListensOnEveryAddressUnlessItsConfigNamesOne) {
  const std::string bound = R"({"http_options":{"host":"::","port":1}})";
  EXPECT_EQ(serve_config_for("fd00::1", R"({"http_options":{"host":"0.0.0.0","port":1}})"), bound);
  EXPECT_EQ(serve_config_for("fd00::1", "{}"), R"({"http_options":{"host":"::"}})");
  EXPECT_EQ(serve_config_for("10.0.0.1", "{}"), "{}");
  for (const std::string own : {R"({"http_options":{"host":"::1"}})", R"({"http_options":1})"}) {
    EXPECT_EQ(serve_config_for("fd00::1", own), own);
  }
}

TEST(Mesh, TheServiceListsThePortsThatTheGroupsAreGiven) {
  const Cluster cluster = make_cluster(
      {.metadata = in_mesh,
       .head = "{rayStartParams: {max-worker-port: '10003'}}",
       .worker = "{rayStartParams: {worker-port-list: '20,21', node-manager-port: '30'}}"});
  const ClusterSpec spec(cluster);
  const json::value service = build_mesh_service(cluster, spec).value();
  std::vector<std::int64_t> ports;
  for (const JsonView port : JsonView(service)["spec"]["ports"].items()) {
    ports.push_back(*port["port"].integer());
  }
  EXPECT_THAT(ports, ::testing::ElementsAre(20, 21, 30, 6379, 6380, 6381, 6382, 6383, 8000, 8265,
                                            10001, 10002, 10003, 52365));
  EXPECT_EQ(network_params(cluster, spec.workers().front(), {}),
            (base::StringMap{{"object-manager-port", "6381"},
                             {"runtime-env-agent-port", "6382"},
                             {"dashboard-agent-grpc-port", "6383"}}));
}

TEST(Mesh, PortsThatCannotBeListedAreRefused) {
  for (const auto& [edits, words] : std::vector<std::pair<testing::Edits, std::string>>{
           {{.metadata = "{annotations: {rayway.dev/mesh: 'true'}}"}, "set it to \"istio\""},
           {{.metadata = in_mesh, .head = "{rayStartParams: {node-manager-port: $PORT}}"},
            "rayStartParams.node-manager-port"},
           {{.metadata = in_mesh, .worker = "{rayStartParams: {max-worker-port: '19999'}}"},
            "over 1000 ports"}}) {
    const Cluster cluster = make_cluster(edits);
    EXPECT_THAT(describe(validate(cluster, ClusterSpec(cluster), {})), HasSubstr(words));
  }
}

}  // namespace
}  // namespace rayway::ray
