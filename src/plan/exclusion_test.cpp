#include "plan/exclusion.hpp"

#include <gtest/gtest.h>

#include <format>

#include "kube/testing.hpp"

namespace rayway::plan::exclusion {
namespace {

using kube::testing::yaml;

OperatorPod pod_with(std::string_view container, std::string_view volumes = "[]") {
  return OperatorPod::read(yaml(std::format(
      "{{metadata: {{name: p, namespace: k}}, spec: {{containers: [{}], volumes: {}}}}}", container,
      volumes)));
}

std::string objection(const Remit& ours, const Rival& rival) {
  return find_conflict(ours, rival).transform(&Conflict::refusal).value_or("");
}

TEST(Exclusion, NeedsOneLeaseOrSeparateNamespaces) {
  struct Case {
    std::string container;
    Remit ours;
    std::string words;
  };
  const std::string from_field = "valueFrom: {fieldRef: {fieldPath: metadata.namespace}}";
  for (const auto& [container, ours, words] : std::vector<Case>{
           {"{}", {{}, "k"}, ""},
           {"{}", {{}, "r"}, "--leader-election-namespace=k"},
           {"{}", {{}, ""}, "--enable-leader-election=true and"},
           {"{args: [-leader-election-namespace, r]}", {{}, "r"}, ""},
           {"{command: [/manager, -enable-leader-election=0]}", {{}, "k"}, "without leader"},
           {"{args: [--enable-leader-election=false]}", {{}, ""}, "without leader"},
           {"{args: [--watch-namespace, 'a,b']}", {{"c"}, "r"}, ""},
           {"{args: [--watch-namespace, 'a,b']}", {{"b", "c"}, "r"}, "namespace b:"},
           {"{args: [--watch-namespace, a]}", {{}, "r"}, "namespace a:"},
           {"{args: [--watch-namespace, 'a,']}", {{"c"}, "r"}, "namespace c:"},
           {"{args: [--watch-namespace=$(NS)], env: [{name: NS, " + from_field + "}]}",
            {{"c"}, "r"},
            ""},
           {"{args: [--watch-namespace=$(NS)]}", {{"c"}, "k"}, "set elsewhere"},
           {"{command: [sh, -ec, /manager]}", {{}, "k"}, "another program"},
           {"{command: [tini, --, /manager]}", {{}, "k"}, "another program"},
           {"{args: [--config, /c]}", {{}, "k"}, "in no ConfigMap"},
           {"{name: istio-proxy}, {name: kuberay, args: [-watch-namespace=a]}",
            {{"c"}, "r"},
            ""}}) {
    const std::string found = objection(ours, rival_in(pod_with(container), {}));
    EXPECT_TRUE(words.empty() ? found.empty() : found.contains(words)) << container << found;
  }
}

TEST(Exclusion, TheFileIsFoundThroughItsMount) {
  const OperatorPod pod =
      pod_with("{args: [--config=/etc/k/c.yaml], volumeMounts: [{name: v, mountPath: /etc/k/}]}",
               "[{name: v, configMap: {name: m, items: [{key: main, path: c.yaml}]}}]");
  EXPECT_EQ(pod.config_map + "/" + pod.config_key, "m/main");
  const json::value map = yaml(
      "{data: {main: '{apiVersion: config.ray.io/v1alpha1, kind: Configuration, newKey: 1, "
      "leaderElectionNamespace: r}'}}");
  EXPECT_EQ(objection({{}, "r"}, rival_in(pod, map)), "");
  EXPECT_TRUE(objection({{}, "r"}, rival_in(pod, base::invalid("no"))).contains("ConfigMap m: no"));
}

TEST(Exclusion, OnlyKubeRaysIdentityMakesALeaseARival) {
  const auto held_by = [](std::string_view holder) {
    return Election::read(
        yaml(std::format("{{metadata: {{namespace: k}}, spec: {{holderIdentity: {}}}}}", holder)));
  };
  EXPECT_EQ(held_by("rayway-0_18446744073709551615").host, "");
  const Election election = held_by("a_b_0f6b3c1e-52a4-4c53-9d7e-0a1b2c3d4e5f");
  EXPECT_TRUE(objection({{}, "r"}, holder_of(election, {})).contains("k: KubeRay on host a_b"));
  EXPECT_EQ(objection({{"c"}, "r"}, holder_of(election, {})), "");
  const Election ahead{.renewed = base::Time(std::chrono::hours(1)),
                       .life = std::chrono::seconds(30)};
  EXPECT_FALSE(ahead.is_held(base::Time()));
}

}  // namespace
}  // namespace rayway::plan::exclusion
