#include "ray/config_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "ray/go_flags.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using ::testing::HasSubstr;

const std::string header = "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n";

TEST(ConfigFile, KeysBecomeFlagsAndEmptyValuesMeanTheDefault) {
  const std::string text =
      header +
      "qps: 2.5\nburst: 200.0\nenableLeaderElection: false\n"
      "watchNamespace: a,b\nreconcileConcurrency: 0\nlogFile: ''\nprobeAddr:\n";
  auto flags = read_config_flags(text).value();
  EXPECT_EQ(std::stod(flags.extract("--qps").mapped()), 2.5);
  EXPECT_EQ(flags, (base::StringMap{{"--burst", "200"},
                                    {"--enable-leader-election", "false"},
                                    {"--watch-namespace", "a,b"}}));
}

TEST(ConfigFile, AnErrorNamesThePlaceAndQuotesNoValue) {
  for (const auto& [text, words] : base::StringMap{
           {"metricsaddr: x", "write metricsAddr"},
           {"qps: 'hush'", "qps has the wrong type"},
           {"watchNamespace: [hush]", "watchNamespace has the wrong type"},
           {"defaultContainerEnvs: [{name: A, value: 1}]", "defaultContainerEnvs[0].value"},
           {"defaultContainerEnvs: [{value: hush}]", "has no name"},
           {"defaultContainerEnvs: [null]", "is empty"},
           {"defaultPodLabels: {a: hush hush}", "defaultPodLabels.a is malformed"},
           {"defaultPodAnnotations: {a: true}", "in quotes"},
           {"headSidecarContainers: [{name: a}]", "has no image"},
           {"headSidecarContainers: [{name: a, image: i, cmd: [hush]}]", "[0].cmd is unknown"},
           {"workerSidecarContainers: [{name: a, image: i}, {name: a, image: i}]", "[1].name"},
           {"workerSidecarContainers: [{name: a, resources: {limits: {cpu: hush}}}]", "amount"},
           {"---\nqps: 1", "one document"}}) {
    const std::string message = ConfigFile::parse(header + text).error().message;
    EXPECT_THAT(message, HasSubstr(words));
    EXPECT_FALSE(message.contains("hush")) << message;
  }
}

TEST(ConfigFile, TheSpecWinsOverItsDefaultsAndTheyOverSuggestions) {
  const Settings settings{.pod_defaults = ConfigFile::parse(header + R"(
defaultContainerEnvs: [{name: OWN, value: file}, {name: NEW, value: file},
  {name: RAY_USAGE_STATS_KUBERAY_IN_USE, value: file}, {name: RAY_IP, value: file}]
defaultPodLabels: {team: file, cost: file, ray.io/group: file}
workerSidecarContainers: [{name: ray, image: file}, {name: logs, image: file}])")
                                              ->pod_defaults};
  const Cluster cluster = testing::make_cluster(
      {.worker = "{labels: {team: spec}}", .container = "{env: [{name: OWN, value: spec}]}"});
  const ClusterSpec spec(cluster);
  const json::value pod = build_pod(cluster, spec, spec.workers().front(), "head", settings);

  const JsonView containers = JsonView(pod)["spec"]["containers"];
  ASSERT_EQ(containers.items().size(), 2);
  EXPECT_EQ(containers.at(1)["name"].text(), "logs");
  base::StringMap env;
  for (const JsonView each : containers.at(0)["env"].items()) {
    env[each["name"].string()] = each["value"].text();
  }
  EXPECT_EQ(env["OWN"] + env["NEW"] + env["RAY_USAGE_STATS_KUBERAY_IN_USE"], "specfilefile");
  EXPECT_EQ(env["RAY_IP"], "head");
  auto labels = JsonView(pod)["metadata"]["labels"].string_map();
  EXPECT_EQ(labels["team"] + labels["cost"] + labels["ray.io/group"], "specfileg");
}

TEST(ConfigFile, ADamagedFileIsRefusedOrGivesAPod) {
  const std::string whole =
      "qps: 5\ndefaultContainerEnvs: [{name: A, value: b}]\ndefaultPodLabels: {a: b}\n"
      "headSidecarContainers:\n- name: a\n  image: i\n  ports: [{containerPort: 1}]\n";
  const std::string_view letters = " \n:-[]{}~1a";
  const Cluster cluster = testing::make_cluster();
  const ClusterSpec spec(cluster);
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = whole;
    text[random() % text.size()] = letters[random() % letters.size()];
    const auto config = ConfigFile::parse(header + text);
    if (!config) continue;
    ++accepted;
    const json::value pod =
        build_pod(cluster, spec, spec.head(), "head", {.pod_defaults = config->pod_defaults});
    for (const JsonView container : JsonView(pod)["spec"]["containers"].items()) {
      EXPECT_FALSE(container["name"].text().empty() || container["image"].text().empty()) << text;
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(GoFlags, AreReadAsGoDoes) {
  const std::vector<std::string> words{"-enable-metrics",  "--qps",    "-1",
                                       "-config=a",        "--config", "b",
                                       "--log-file-path=", "stop",     "--burst=1"};
  EXPECT_EQ(read_go_flags(words), (base::StringMap{{"--enable-metrics", "true"},
                                                   {"--qps", "-1"},
                                                   {"", "stop"},
                                                   {"--config", "b"},
                                                   {"--log-file-path", ""}}));
}

TEST(Gates, OneThatIsNamedWinsOverItsStage) {
  const auto none = [](const std::string&) { return std::optional<std::string>(); };
  const Settings settings = read_settings(none, "RayClusterMTLS=1,AllAlpha=false", "").value();
  EXPECT_TRUE(settings.allow_mutual_tls && settings.index_workers);
  EXPECT_FALSE(settings.allow_network_policies || settings.allow_embedded_storage ||
               settings.allow_history_collector || settings.run_cron_jobs);
  EXPECT_TRUE(read_settings(none, "KubernetesWAS=true", "")->use_workload_api);
}

}  // namespace
}  // namespace rayway::ray
