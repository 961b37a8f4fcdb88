#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "ray/cleanup_job.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"
#include "ray/validation.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using testing::Edits;
using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string options(std::string_view fields) {
  return std::format("{{gcsFaultToleranceOptions: {{{}}}}}", fields);
}

json::value pod_of(const Edits& edits, NodeType type) {
  const Cluster cluster = testing::make_cluster(edits);
  const ClusterSpec spec(cluster);
  return build_pod(cluster, spec, type == NodeType::head ? spec.head() : spec.workers()[0], "s",
                   {});
}

JsonView variable(JsonView pod, std::string_view name) {
  return pod["spec"]["containers"].at(0)["env"].find("name", name);
}

TEST(FaultTolerance, TheHeadGetsRedisAndWorkersGetPatience) {
  const Edits edits{.spec = options("redisAddress: 'r:1', externalStorageNamespace: mine, "
                                    "redisUsername: {value: u}, "
                                    "redisPassword: {valueFrom: {secretKeyRef: {name: s}}}")};
  const json::value head = pod_of(edits, NodeType::head);
  EXPECT_EQ(variable(head, "RAY_REDIS_ADDRESS")["value"].text(), "r:1");
  EXPECT_EQ(variable(head, "RAY_external_storage_namespace")["value"].text(), "mine");
  EXPECT_EQ(variable(head, "REDIS_PASSWORD")["valueFrom"]["secretKeyRef"]["name"].text(), "s");
  EXPECT_THAT(
      JsonView(head)["spec"]["containers"].at(0)["args"].at(0).string(),
      HasSubstr(R"(--redis-password="$REDIS_PASSWORD" --redis-username="$REDIS_USERNAME")"));
  const json::value worker = pod_of(edits, NodeType::worker);
  EXPECT_EQ(variable(worker, "RAY_gcs_rpc_server_reconnect_timeout_s")["value"].text(), "600");
  EXPECT_FALSE(variable(worker, "REDIS_PASSWORD").present());
}

TEST(FaultTolerance, EachMixedSettingIsRefusedByItsField) {
  const std::string rocksdb = options("backend: rocksdb");
  for (const auto& [field, edits] : std::vector<std::pair<std::string, Edits>>{
           {"[ray.io/ft-enabled]", {"{annotations: {ray.io/ft-enabled: 'true'}}", options("")}},
           {"[ray.io/external-storage-namespace]",
            {"{annotations: {ray.io/external-storage-namespace: x}}", options("")}},
           {".redis-password",
            {.spec = options(""), .head = "{rayStartParams: {redis-password: x}}"}},
           {"[REDIS_PASSWORD]",
            {.spec = options(""), .container = "{env: [{name: REDIS_PASSWORD}]}"}},
           {".redisPassword", {.spec = options("redisPassword: {value: x, valueFrom: {}}")}},
           {".storage", {.spec = options("storage: {}")}},
           {".redisAddress", {.spec = options("backend: rocksdb, redisAddress: x")}},
           {".claimName",
            {.spec = options("backend: rocksdb, storage: {claimName: x, size: 1Gi}")}},
           {"[RAY_gcs_storage]",
            {.spec = rocksdb, .container = "{env: [{name: RAY_gcs_storage}]}"}},
           {".volumes",
            {.spec = rocksdb, .container = "{volumeMounts: [{name: x, mountPath: /data/gcs}]}"}}}) {
    const Cluster cluster = testing::make_cluster(edits);
    const auto problems = validate(cluster, ClusterSpec(cluster), {});
    ASSERT_EQ(problems.size(), 1) << field;
    EXPECT_THAT(problems[0].field, EndsWith(field));
  }
}

TEST(FaultTolerance, TheCleanupJobGetsTheOperatorsVariablesButNoSidecar) {
  const Cluster cluster = testing::make_cluster({.spec = options("redisAddress: 'r:1'")});
  const Settings settings{.pod_defaults = base::to_text(testing::yaml(
                              "{defaultContainerEnvs: [{name: RAY_REDIS_CA_CERT, value: /ca}], "
                              "headSidecarContainers: [{name: logs}]}"))};
  const json::value job =
      build_cleanup_job(cluster, ClusterSpec(cluster), settings, std::chrono::seconds(9));
  const JsonView pod = JsonView(job)["spec"]["template"];
  EXPECT_EQ(variable(pod, "RAY_REDIS_CA_CERT")["value"].text(), "/ca");
  EXPECT_EQ(pod["spec"]["containers"].items().size(), 1);
}

}  // namespace
}  // namespace rayway::ray
