#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "ray/certificates.hpp"
#include "ray/head_access.hpp"
#include "ray/openshift_route.hpp"
#include "ray/pod_builder.hpp"
#include "ray/testing.hpp"
#include "ray/token_auth.hpp"
#include "ray/validation.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using testing::Edits;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::yaml;

constexpr const char* tls = "{tlsOptions: {enabled: true}, enableInTreeAutoscaling: true}";
constexpr const char* delegated =
    "{rayVersion: 2.55.0, authOptions: {enableK8sTokenAuth: true}, enableInTreeAutoscaling: true}";

std::string collecting(std::string_view env, std::string_view rest = "") {
  return std::format("{{historyServerOptions: {{collectorOptions: {{image: i, env: [{}]}}}}, {}}}",
                     env, rest);
}
const std::string to_gcs = "{name: STORAGE_BACKEND, value: gcs}, {name: GCS_BUCKET, value: b}";

json::value render(NodeType type, const Edits& edits) {
  const Cluster cluster = testing::make_cluster(edits);
  const ClusterSpec spec(cluster);
  return build_pod(cluster, spec, type == NodeType::head ? spec.head() : spec.workers().at(0),
                   "c-head-svc", {});
}

JsonView container(const json::value& pod, std::string_view name) {
  return JsonView(pod)["spec"]["containers"].find("name", name);
}

std::string_view variable(JsonView container, std::string_view name) {
  return container["env"].find("name", name)["value"].text();
}

JsonView volume_at(const json::value& pod, JsonView container, std::string_view path) {
  return JsonView(pod)["spec"]["volumes"].find(
      "name", container["volumeMounts"].find("mountPath", path)["name"].text());
}

std::vector<std::string> refused(const Edits& edits, const Settings& settings = {}) {
  const Cluster cluster = testing::make_cluster(edits);
  std::vector<std::string> fields;
  for (const Problem& problem : validate(cluster, ClusterSpec(cluster), settings)) {
    fields.push_back(problem.field);
  }
  return fields;
}

TEST(MutualTls, GivesRayAndTheAutoscalerTheirCertificate) {
  const json::value head = render(NodeType::head, {.spec = tls});
  for (const std::string_view name : {"ray", "autoscaler"}) {
    EXPECT_EQ(variable(container(head, name), "RAY_USE_TLS"), "1");
    EXPECT_EQ(variable(container(head, name), "RAY_TLS_CA_CERT"), "/etc/ray/tls/ca.crt");
    EXPECT_EQ(volume_at(head, container(head, name), "/etc/ray/tls")["secret"]["secretName"].text(),
              "ray-head-secret-c");
  }
  const json::value worker = render(NodeType::worker, {.spec = tls});
  const JsonView first = JsonView(worker)["spec"]["initContainers"].at(0);
  EXPECT_EQ(first["name"].text(), "wait-for-tls-ip-san");
  EXPECT_EQ(volume_at(worker, first, "/etc/ray/tls")["secret"]["secretName"].text(),
            "ray-worker-secret-c");
}

TEST(MutualTls, NamesTheHeadServiceAndEveryAddress) {
  const json::value certificate =
      build_certificate(testing::make_cluster(), NodeType::head, "h.ns.svc.test.", {"fd00::1"});
  EXPECT_EQ(certificate.at_pointer("/spec/dnsNames"), yaml("[h.ns.svc.test, localhost]"));
  EXPECT_EQ(certificate.at_pointer("/spec/ipAddresses"), yaml("[127.0.0.1, '::1', 'fd00::1']"));
}

TEST(Security, CallersFindTheSameSecretsInTheSpecAndInThePod) {
  const Edits edits{.spec =
                        "{rayVersion: 2.55.0, authOptions: {enableK8sTokenAuth: true}, "
                        "tlsOptions: {enabled: true}}"};
  const Cluster cluster = testing::make_cluster(edits);
  const HeadAccess access = HeadAccess::of_pod(render(NodeType::head, edits));
  EXPECT_EQ(access, HeadAccess::expect(cluster, ClusterSpec(cluster)));
  EXPECT_EQ(access.token.secret, "c-rayway-caller");
  EXPECT_EQ(access.tls_secret, "ray-head-secret-c");
  EXPECT_FALSE(needs_token_secret(ClusterSpec(cluster)));
}

TEST(DelegatedAuth, GivesEachPartOfRayThePodsOwnToken) {
  const json::value head = render(NodeType::head, {.spec = delegated});
  for (const std::string_view name : {"ray", "autoscaler"}) {
    const JsonView part = container(head, name);
    EXPECT_EQ(variable(part, "RAY_AUTH_MODE"), "token");
    EXPECT_EQ(variable(part, "RAY_ENABLE_K8S_TOKEN_AUTH"), "true");
    EXPECT_FALSE(part["env"].find("name", "RAY_AUTH_TOKEN").present());
    EXPECT_EQ(volume_at(head, part, "/var/run/secrets/ray.io/serviceaccount")["projected"].value(),
              yaml("{sources: [{serviceAccountToken: {path: token}}]}"));
  }
}

TEST(HistoryCollector, SharesRaysLogsEventsAndToken) {
  const Edits edits{
      .metadata =
          "{labels: {ray.io/originated-from-crd: RayJob, ray.io/originated-from-cr-name: j}}",
      .spec = collecting(to_gcs, "authOptions: {mode: token}"),
      .head = "{rayStartParams: {dashboard-port: '9000'}}"};
  for (const NodeType type : {NodeType::head, NodeType::worker}) {
    const bool head = type == NodeType::head;
    const json::value pod = render(type, edits);
    const JsonView collector = container(pod, "ray-history-collector");
    EXPECT_EQ(variable(collector, "RAY_ROLE"), head ? "Head" : "Worker");
    EXPECT_EQ(variable(collector, "RAY_DASHBOARD_ADDRESS"), head ? "http://localhost:9000" : "");
    EXPECT_EQ(variable(collector, "OWNER_NAME"), "j");
    EXPECT_EQ(variable(collector, "GCS_BUCKET"), "b");
    EXPECT_EQ(collector["env"].find("name", "RAY_AUTH_TOKEN")["valueFrom"].value(),
              yaml("{secretKeyRef: {name: c, key: auth_token}}"));
    EXPECT_EQ(volume_at(pod, collector, "/tmp/ray")["name"].text(), "ray-logs");
    EXPECT_EQ(volume_at(pod, container(pod, "ray"), "/tmp/ray")["name"].text(), "ray-logs");
    EXPECT_EQ(variable(container(pod, "ray"), "RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR"),
              "http://localhost:8084/v1/events");
  }
}

TEST(Route, HasANameThatFitsInAHost) {
  const auto name = [](std::size_t namespace_size) {
    return route_name(testing::make_cluster(
        {.metadata = std::format("{{namespace: {}}}", std::string(namespace_size, 'n'))}));
  };
  EXPECT_EQ(name(2), "c-head-route");
  EXPECT_EQ(name(44), "c-head");
  EXPECT_EQ(name(63), "c");
}

TEST(Security, RefusesTheFieldAtFault) {
  const std::string options = "spec.historyServerOptions.collectorOptions";
  const std::string pod = "spec.headGroupSpec.template.spec";
  const std::string azure = "{name: STORAGE_BACKEND, value: azureblob}";
  for (const auto& [field, edits] : std::vector<std::pair<std::string, Edits>>{
           {"spec.rayVersion", {.spec = "{authOptions: {enableK8sTokenAuth: true}}"}},
           {"spec.authOptions.secretName",
            {.spec = "{rayVersion: 2.55.0, "
                     "authOptions: {enableK8sTokenAuth: true, secretName: s}}"}},
           {"spec.authOptions.mode",
            {.spec = "{rayVersion: 2.55.0, "
                     "authOptions: {enableK8sTokenAuth: true, mode: disabled}}"}},
           {pod + ".automountServiceAccountToken",
            {.spec = delegated,
             .head = "{template: {spec: {automountServiceAccountToken: false}}}"}},
           {pod + ".volumes",
            {.spec = tls, .head = "{template: {spec: {volumes: [{name: ray-tls}]}}}"}},
           {"spec.autoscalerOptions.env[RAY_USE_TLS]",
            {.spec = "{tlsOptions: {enabled: true}, "
                     "autoscalerOptions: {env: [{name: RAY_USE_TLS}]}}"}},
           {"spec.networkPolicy.head.egressRules",
            {.spec = "{networkPolicy: {mode: DenyAllIngress, head: {egressRules: [{}]}}}"}},
           {"spec.networkPolicy.workerGroups[x]",
            {.spec = "{networkPolicy: {workerGroups: [{groupName: x}]}}"}},
           {"spec.workerGroupSpecs[0].groupName",
            {.spec = "{networkPolicy: {}}", .worker = "{groupName: GPU}"}},
           {options + ".image", {.spec = "{historyServerOptions: {}}"}},
           {options + ".env[STORAGE_BACKEND]", {.spec = collecting("")}},
           {options + ".env[S3_REGION]",
            {.spec = collecting("{name: STORAGE_BACKEND, value: S3}")}},
           {options + ".env[AZURE_STORAGE_ACCOUNT_URL]", {.spec = collecting(azure)}},
           {options + ".env[RAY_ROLE]", {.spec = collecting(to_gcs + ", {name: RAY_ROLE}")}}}) {
    EXPECT_THAT(refused(edits), ElementsAre(field));
  }
  for (const std::string& spec :
       {std::string(tls), std::string(delegated), std::string("{networkPolicy: {}}"),
        collecting(azure + ", {name: AZURE_STORAGE_CONNECTION_STRING, value: s}")}) {
    EXPECT_THAT(refused({.spec = spec}), IsEmpty()) << spec;
  }
}

TEST(Security, NeedsItsFeatureGates) {
  const Settings off{
      .allow_network_policies = false, .allow_mutual_tls = false, .allow_history_collector = false};
  EXPECT_THAT(
      refused({.spec = collecting(to_gcs, "tlsOptions: {enabled: true}, networkPolicy: {}")}, off),
      ElementsAre("spec.tlsOptions.enabled", "spec.historyServerOptions", "spec.networkPolicy"));
}

}  // namespace
}  // namespace rayway::ray
