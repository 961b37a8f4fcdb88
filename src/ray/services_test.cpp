#include "ray/services.hpp"

#include <gtest/gtest.h>

#include <format>
#include <string>
#include <vector>

#include "ray/autoscaler.hpp"
#include "ray/testing.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using testing::Edits;
using testing::yaml;

json::value children(const Edits& edits, const Settings& settings = {}) {
  const Cluster cluster = testing::make_cluster(edits);
  const ClusterSpec spec(cluster);
  json::object all{{"head", build_head_service(cluster, spec, settings)},
                   {"workers", build_worker_service(cluster)},
                   {"ingress", build_ingress(cluster, spec, "svc")},
                   {"role", build_role(cluster)},
                   {"binding", build_role_binding(cluster, spec)}};
  if (auto serve = build_serve_service(cluster, spec)) all["serve"] = *serve;
  return all;
}

TEST(Services, TheHeadsIsHeadlessByDefaultAndPublishesASickHeadWhateverItsType) {
  struct Case {
    std::string head, type, address;
    bool publishes = true;
    Settings settings;
  };
  for (const Case& c : std::vector<Case>{
           {"{}", "ClusterIP", "None"},
           {"{}", "ClusterIP", "", true, {.head_cluster_ip = true}},
           {"{serviceType: NodePort}", "NodePort", ""},
           {"{headService: {metadata: {name: own}}}", "ClusterIP", ""},
           {"{serviceType: NodePort, headService: {spec: {type: LoadBalancer}}}", "LoadBalancer",
            ""},
           {"{headService: {spec: {publishNotReadyAddresses: false}}}", "ClusterIP", "", false}}) {
    const json::value all = children({.head = c.head}, c.settings);
    const JsonView spec = JsonView(all)["head"]["spec"];
    EXPECT_EQ(spec["type"].present() ? spec["type"].text() : "ClusterIP", c.type) << c.head;
    EXPECT_EQ(spec["clusterIP"].text(), c.address) << c.head;
    EXPECT_EQ(spec["publishNotReadyAddresses"].is_true(), c.publishes) << c.head;
  }
}

TEST(Services, AHeadThatIsMeantToBeReplacedHasALastingAddress) {
  for (const Edits& edits : {Edits{.spec = "{gcsFaultToleranceOptions: {}}"},
                             Edits{.metadata = "{annotations: {rayway.dev/sleep-after: 1h}}"}}) {
    const json::value all = children(edits);
    EXPECT_FALSE(JsonView(all)["head"]["spec"]["clusterIP"].present());
  }
}

TEST(Services, TheHeadsPortsAreItsContainersOrRaysDefaults) {
  const std::vector<std::pair<Edits, std::string>> cases{
      {{}, "{client: 10001, dashboard: 8265, gcs-server: 6379, metrics: 8080, serve: 8000}"},
      {{.container = "{ports: [{name: gcs, containerPort: 1}, {containerPort: 2}]}"},
       "{gcs: 1, 2-port: 2, metrics: 8080}"},
      {{.container = "{ports: [{name: app, containerPort: 8080}]}"}, "{app: 8080}"},
      {{.head = "{headService: {spec: {ports: [{name: gcs, port: 9}, {name: own, port: 2}]}}}",
        .container = "{ports: [{name: gcs, containerPort: 1}, {name: b, containerPort: 2}]}"},
       "{gcs: 9, own: 2, metrics: 8080}"}};
  for (const auto& [edits, expected] : cases) {
    const json::value all = children(edits);
    json::object ports;
    for (const JsonView port : JsonView(all)["head"]["spec"]["ports"].items()) {
      EXPECT_TRUE(ports.emplace(port["name"].text(), port["port"].value()).second);
    }
    EXPECT_EQ(ports, yaml(expected).as_object());
  }
}

TEST(Children, AreShapedAsKubeRaysAreButTheRolePatchesOnlyItsOwnCluster) {
  struct Case {
    Edits edits;
    std::string pointer, expected;
  };
  const Edits long_name{.metadata = std::format("{{name: ab-1{}}}", std::string(49, 'a'))};
  for (const Case& c : std::vector<Case>{
           {{}, "/head/metadata/name", "c-head-svc"},
           {{.head = "{template: {metadata: {labels: {app.kubernetes.io/name: own, a: b}}}, "
                     "headService: {spec: {selector: {x: z}}}}"},
            "/head/spec/selector",
            "{ray.io/cluster: c, ray.io/node-type: head, ray.io/identifier: c-head, "
            "app.kubernetes.io/name: own, app.kubernetes.io/created-by: kuberay-operator}"},
           {{.spec = "{headServiceAnnotations: {a: spec}}",
             .head = "{headService: {metadata: {annotations: {a: own, b: own}}}}"},
            "/head/metadata/annotations",
            "{a: spec, b: own}"},
           {{}, "/workers/metadata/name", "c-headless"},
           {{},
            "/workers/spec",
            "{type: ClusterIP, clusterIP: None, publishNotReadyAddresses: true, "
            "selector: {ray.io/cluster: c, ray.io/node-type: worker}}"},
           {{.container = "{ports: [{name: serve-grpc, containerPort: 9}, {name: server, "
                          "containerPort: 1}]}"},
            "/serve/spec",
            "{selector: {ray.io/cluster: c}, "
            "ports: [{name: serve-grpc, port: 9, protocol: TCP}]}"},
           {{},
            "/ingress/spec",
            "{rules: [{http: {paths: [{path: /, pathType: Prefix, "
            "backend: {service: {name: svc, port: {number: 8265}}}}]}}]}"},
           {{.metadata = "{annotations: {kubernetes.io/ingress.class: nginx}}",
             .head =
                 "{ingressOptions: {host: h, path: /p, pathType: Exact, tls: [{secretName: s}]}}",
             .container = "{ports: [{name: dashboard, containerPort: 9}]}"},
            "/ingress/spec",
            "{ingressClassName: nginx, tls: [{secretName: s}], rules: [{host: h, http: {paths: "
            "[{path: /p, pathType: Exact, backend: {service: {name: svc, port: {number: "
            "9}}}}]}}]}"},
           {{.metadata = "{annotations: {a: b, kubernetes.io/ingress.class: nginx, "
                         "kubectl.kubernetes.io/last-applied-configuration: x}}"},
            "/ingress/metadata/annotations",
            "{a: b}"},
           {{},
            "/role/rules",
            "[{apiGroups: [''], resources: [pods], verbs: [get, list, watch]}, {apiGroups: "
            "[ray.io], "
            "resources: [rayclusters], resourceNames: [c], verbs: [get, patch]}]"},
           {{.metadata = "{annotations: {ray.io/ippr: x}}"},
            "/role/rules/3",
            "{apiGroups: [''], resources: [pods/resize], verbs: [patch]}"},
           {{.head = "{template: {spec: {serviceAccountName: own}}}"},
            "/binding/subjects",
            "[{kind: ServiceAccount, name: own, namespace: ns}]"},
           {long_name, "/role/metadata/name", "r" + std::string(49, 'a')},
           {long_name, "/binding/roleRef/name", "r" + std::string(49, 'a')},
           {long_name, "/role/rules/1/resourceNames/0", "ab-1" + std::string(49, 'a')},
           {long_name, "/ingress/metadata/name", std::string(37, 'a') + "-head-ingress"}}) {
    EXPECT_EQ(children(c.edits).at_pointer(c.pointer), yaml(c.expected)) << c.pointer;
  }
}

}  // namespace
}  // namespace rayway::ray
