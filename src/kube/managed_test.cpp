#include "kube/managed.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <random>
#include <string>
#include <vector>

#include "kube/testing.hpp"

namespace rayway::kube {
namespace {

using base::JsonView;
using testing::merged;
using testing::yaml;

json::value updated(const json::value& live, const json::object& desired) {
  const auto patch = update_patch(desired, json::value(trim_for_update(live)));
  return patch ? merged(live, *patch) : live;
}

TEST(Managed, AppliesEditsAndKeepsWhatOthersAdded) {
  struct Case {
    std::string created, by_others, desired, pointer, expected;
  };
  for (const Case& c : std::vector<Case>{
           {"{metadata: {labels: {a: x, b: x}}}", "{metadata: {labels: {other: x}}}",
            "{metadata: {labels: {a: z}}}", "/metadata/labels", "{a: z, other: x}"},
           {"{metadata: {labels: {a: x}}}", "{metadata: {labels: {a: null}}}",
            "{metadata: {labels: {a: x}}}", "/metadata/labels", "{a: x}"},
           {"{spec: {type: LoadBalancer, loadBalancerIP: x}}", "{spec: {other: x}}",
            "{spec: {type: NodePort}}", "/spec", "{type: NodePort, other: x}"},
           {"{spec: {clusterIP: None}}", "{}", "{spec: {}}", "/spec", "{clusterIP: None}"},
           {"{spec: {ports: [{name: a, port: 1}, {name: b, port: 2}]}}",
            "{spec: {ports: [{name: a, port: 1}, {name: b, port: 2}, {name: other, port: 3}]}}",
            "{spec: {ports: [{name: c, port: 4}, {name: a, port: 5}]}}", "/spec/ports",
            "[{name: a, port: 5}, {name: other, port: 3}, {name: c, port: 4}]"},
           {"{spec: {type: NodePort, ports: [{name: a, port: 1}, {name: b, port: 2}]}}",
            "{spec: {ports: [{name: a, port: 1, nodePort: 31}, {name: b, port: 2, nodePort: 32}]}}",
            "{spec: {type: NodePort, ports: [{name: a, port: 9}, {name: renamed, port: 2}]}}",
            "/spec/ports",
            "[{name: a, port: 9, nodePort: 31}, {name: renamed, port: 2, nodePort: 32}]"},
           {"{spec: {type: NodePort, ports: [{name: a, port: 1}]}}",
            "{spec: {ports: [{name: a, port: 1, nodePort: 31}]}}",
            "{spec: {type: ClusterIP, ports: [{name: a, port: 1}]}}", "/spec/ports",
            "[{name: a, port: 1}]"},
           {"{spec: {rules: [{host: h, http: x}]}}", "{}", "{spec: {rules: [{http: x}]}}",
            "/spec/rules", "[{http: x}]"},
           {"{spec: {config: {a: 1, b: 2}}}", "{}", "{spec: {config: {a: 1}}}", "/spec/config",
            "{a: 1}"},
           {"{rules: [{verbs: [get]}]}", "{rules: [{verbs: [get, patch]}]}",
            "{rules: [{verbs: [get]}]}", "/rules", "[{verbs: [get]}]"},
           {"{rules: [{apiGroups: ['']}]}", "{rules: [{apiGroups: ['*']}]}",
            "{rules: [{apiGroups: ['']}]}", "/rules", "[{apiGroups: ['']}]"}}) {
    const json::object desired = yaml(c.desired).as_object();
    const json::value live =
        updated(merged(with_record(yaml(c.created).as_object()), yaml(c.by_others)), desired);
    EXPECT_EQ(live.at_pointer(c.pointer), yaml(c.expected)) << c.desired;
    EXPECT_EQ(update_patch(desired, live), std::nullopt) << c.desired;
  }
}

TEST(Managed, ServerDefaultsAndAnAddressThatIsNoLongerSentNeedNoPatch) {
  const json::value desired =
      yaml("{spec: {publishNotReadyAddresses: false, ports: [{name: a, port: 1, targetPort: 0}]}}");
  const json::value live =
      merged(with_record(merged(desired, yaml("{spec: {clusterIP: None}}")).as_object()),
             yaml("{spec: {publishNotReadyAddresses: null, sessionAffinity: None, "
                  "ports: [{name: a, port: 1, targetPort: 1, protocol: TCP}]}}"));
  EXPECT_EQ(update_patch(desired.as_object(), live), std::nullopt);
}

TEST(Managed, APatchNamesTheVersionItWasMadeFrom) {
  const json::value patch = update_patch({}, yaml("{metadata: {resourceVersion: '7'}}")).value();
  EXPECT_EQ(patch.at_pointer("/metadata/resourceVersion"), "7");
}

TEST(Managed, AnySeriesOfEditsEndsAtTheLastOneAndThenRests) {
  std::mt19937 random(1);
  json::value live =
      yaml("{metadata: {labels: {other: x}}, spec: {ports: [{name: other, port: 99}]}}");
  for (int round = 0; round < 500; ++round) {
    json::object labels;
    json::array ports;
    const unsigned shift = random();
    for (unsigned i = 0; i < 4; ++i) {
      if (random() % 2 == 0) labels[std::format("l{}", i)] = std::to_string(random() % 2);
      if (i == shift % 4 || random() % 2 == 0) {
        ports.push_back({{"name", std::format("p{}", i)}, {"port", 1 + ((i + shift) % 5)}});
      }
    }
    const json::object desired{{"metadata", {{"labels", labels}}}, {"spec", {{"ports", ports}}}};
    live = updated(live, desired);
    labels["other"] = "x";
    ports.push_back({{"name", "other"}, {"port", 99}});
    ASSERT_EQ(JsonView(live)["metadata"]["labels"].members(), labels);
    ASSERT_TRUE(std::ranges::is_permutation(JsonView(live)["spec"]["ports"].items(), ports))
        << live;
    ASSERT_EQ(update_patch(desired, live), std::nullopt);
  }
}

}  // namespace
}  // namespace rayway::kube
