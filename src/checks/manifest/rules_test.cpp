#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "checks/manifest/testing.hpp"
#include "checks/report.hpp"

namespace rayway::checks::manifest::testing {
namespace {

using enum Severity;

// One edit that turns a healthy manifest into one with this finding.
struct Case {
  std::string_view code;
  Severity severity;
  const std::string* healthy;
  const char* from;
  const char* to;
  // Part of the message or the fix.
  const char* says;
};

// clang-format off
const std::string open_cluster = replaced(cluster, "authOptions: {mode: token}", "");
const std::string scaling = replaced(cluster, "    rayVersion", "    enableInTreeAutoscaling: true\n    rayVersion");
const std::string gpus = replaced(scaling, "cpu: 1,", "cpu: 1, nvidia.com/gpu: 1,");
const std::string old_scaling = replaced(replaced(replaced(replaced(scaling, "2.54.0", "2.38.0"), "2.54.0", "2.38.0"), "2.54.0", "2.38.0"), "authOptions: {mode: token}", "");
const std::string newest = replaced(replaced(replaced(cluster, "2.54.0", "2.61.0"), "2.54.0", "2.61.0"), "2.54.0", "2.61.0");
const std::string meshed = cluster + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {istio-injection: disabled}}}";
const std::string node_port = replaced(cluster, "  headGroupSpec:", "  headGroupSpec:\n      headService: {spec: {type: NodePort, publishNotReadyAddresses: true}}");
const std::string own_service = cluster + "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {ray.io/cluster: demo, ray.io/node-type: head}, ports: [{port: 8265}]}}";
const std::string headless = replaced(plain, "  selector:", "  clusterIP: None\n  selector:");
const std::string generated_ingress = replaced(cluster, "  headGroupSpec:", "  headGroupSpec:\n      enableIngress: true\n      ingressOptions: {host: a.test}");
const std::string two_ingresses = generated_ingress + "---\n" + replaced(replaced(generated_ingress, "a.test", "b.test"), "name: demo", "name: other");
const std::string nginx_web = ingress("nginx", 8265, "nginx.ingress.kubernetes.io/proxy-body-size: 200m, nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'");
const std::string nginx_login = replaced(replaced(nginx_web, "authOptions: {mode: token}", ""), "annotations: {", "annotations: {nginx.ingress.kubernetes.io/auth-url: x, ");
const std::string nginx_grpc = ingress("nginx", 10001, "nginx.ingress.kubernetes.io/backend-protocol: GRPC, nginx.ingress.kubernetes.io/proxy-body-size: '0'") +
    "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: nginx}, data: {enable-underscores-in-headers: 'true'}}";
const std::string passthrough = replaced(ingress("nginx", 10001, "nginx.ingress.kubernetes.io/ssl-passthrough: 'true'"), "kind: RayCluster\nmetadata: {name: demo}\nspec:", "kind: RayJob\nmetadata: {name: demo}\nspec:\n  rayClusterSpec:\n    tlsOptions: {enabled: true}");
const std::string alb_web = ingress("alb", 8265, "alb.ingress.kubernetes.io/target-type: ip, alb.ingress.kubernetes.io/load-balancer-attributes: idle_timeout.timeout_seconds=600");
const std::string alb_grpc = ingress("alb", 10001, "alb.ingress.kubernetes.io/target-type: ip, alb.ingress.kubernetes.io/backend-protocol-version: GRPC, alb.ingress.kubernetes.io/certificate-arn: x");
const std::string alb_public = replaced(alb_web, "annotations: {", "annotations: {alb.ingress.kubernetes.io/scheme: internet-facing, alb.ingress.kubernetes.io/inbound-cidrs: 0.0.0.0/0, ");
const std::string nginx_rewriting = replaced(nginx_web, "annotations: {", "annotations: {nginx.ingress.kubernetes.io/rewrite-target: /, ");
const std::string traefik_web = ingress("traefik", 8265, "");
const std::string traefik_login = replaced(ingress("traefik", 8265, "traefik.ingress.kubernetes.io/router.middlewares: 'default-strip@kubernetescrd,default-sso@kubernetescrd'"), "authOptions: {mode: token}", "");
const std::string tls_client = replaced(client, "\"ray://demo-head-svc:10001\"}", "\"ray://ray.example.test\"}\n        - {name: RAY_USE_TLS, value: '1'}");
const std::string traefik_grpc = replaced(ingress("traefik", 10001, ""), "    rayVersion", "    headServiceAnnotations: {traefik.ingress.kubernetes.io/service.serversscheme: h2c}\n    rayVersion");
const std::string gce_web = replaced(ingress("gce", 8265, ""), "    rayVersion", "    headServiceAnnotations: {cloud.google.com/backend-config: x}\n    rayVersion");
const std::string gce_beta = replaced(gce_web, "{cloud.google.com", "{beta.cloud.google.com");
const std::string other_grpc = ingress("haproxy", 10001, "haproxy.org/server-proto: h2");
const std::string http_route = route("HTTPRoute", 8265);
const std::string grpc_route = route("GRPCRoute", 10001);
const std::string tls_route = route("TLSRoute", 10001);
const std::string tcp_route = route("TCPRoute", 10001);
const std::string fenced = scaling + policy;
const std::string fenced_serve = serve + policy;
const std::string fenced_plain = plain + policy;
const std::string own_policy = replaced(job, "    rayVersion", "    networkPolicy: {mode: DenyAllIngress}\n    rayVersion");

constexpr Case cases[] = {
    {"file-unreadable", error, &cluster, "replicas: 2", "replicas: 2: 3", "line 16"},
    {"file-unreadable", error, &cluster, "apiVersion", "apiversion", "has no apiVersion"},
    {"file-is-template", error, &cluster, "replicas: 2", "replicas: {{ .Values.n }}", "helm template"},
    {"key-repeated", warning, &cluster, "replicas: 2", "replicas: 2\n      replicas: 3", "\"replicas\""},
    {"kind-unknown", error, &cluster, "RayCluster", "Raycluster", "kind: RayCluster."},
    {"kind-unknown", error, &cluster, "ray.io/v1", "ray.io/v2", "ray.io/v1"},
    {"api-outdated", info, &cluster, "ray.io/v1", "ray.io/v1alpha1", "deprecated"},
    {"api-outdated", warning, &nginx_web, "networking.k8s.io/v1", "extensions/v1beta1", "1.22"},
    {"api-outdated", error, &nginx_web, "service: {name: demo-head-svc, port: {number: 8265}}", "serviceName: demo-head-svc, servicePort: dashboard", "port: {name: \"dashboard\"}"},
    {"field-unknown", error, &cluster, "replicas", "replica", "Did you mean replicas?"},
    {"field-unknown", error, &job, "rayVersion: 2.54.0", "serviceType: NodePort", "spec.rayClusterSpec.headGroupSpec.serviceType?"},
    {"field-unknown", error, &cluster, "metadata: {}", "nodeSelector: {}", "template.spec.nodeSelector?"},
    {"field-unknown", error, &plain, "publishNotReadyAddresses", "publishNotReadyAddress", "Did you mean publishNotReadyAddresses?"},
    {"field-invalid", error, &cluster, "num-cpus: \"0\"", "num-cpus: 0", "quotes"},
    {"field-invalid", error, &cluster, "memory: 2Gi", "memory: 2GB", "not an amount"},
    {"field-invalid", error, &cluster, "mode: token", "mode: Token", "\"disabled\""},
    {"field-invalid", error, &cluster, "groupName: g", "numOfHosts: 1", "has no groupName"},
    {"field-invalid", error, &cluster, " # head", "\n            ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]", "repeats the containerPort 80"},
    {"field-invalid", error, &nginx_grpc, "size: '0'", "size: 0", "quotes"},
    {"field-invalid", error, &cluster, "replicas: 2", "replicas: 4294967296", "32 bits"},
    {"spec-refused", error, &cluster, "replicas: 2", "minReplicas: 3\n      maxReplicas: 2", "3 is above maxReplicas"},
    {"spec-refused", error, &serve, "replicas: 2", "numOfHosts: 0", "spec.rayClusterConfig.workerGroupSpecs[0].numOfHosts"},
    {"spec-refused", warning, &job, "name: demo", "name: a23456789012345678901234567890123456789012345678", "48 characters"},
    {"spec-refused", error, &job, "entrypoint: python main.py", "ttlSecondsAfterFinished: 5", "shutdownAfterJobFinishes"},
    {"spec-refused", error, &serve, "applications: []", "applications: [", "not YAML"},
    {"spec-refused", error, &serve, "applications: []", "import_path: a.b", "a list `applications`"},
    {"spec-refused", error, &serve, "name: demo", "name: demo, annotations: {rayway.dev/upgrade: stop}", "pause, resume or rollback"},
    {"spec-refused", error, &serve, "  serveConfigV2", "  upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}\n  serveConfigV2", "clusterUpgradeOptions"},
    {"spec-refused", error, &cron_job, "0 3 * * *", "0 3 * *", "4 fields"},
    {"setting-ignored", warning, &cluster, " # head", "\n            env: [{name: CLUSTER_DOMAIN, value: x}]", "operator's Deployment"},
    {"setting-ignored", warning, &scaling, " # head", "\n            env: [{name: AUTOSCALER_MAX_LAUNCH_BATCH, value: '9'}]", "autoscalerOptions.env"},
    {"setting-ignored", warning, &cluster, "{name: demo}", "{name: demo, annotations: {sidecar.istio.io/inject: 'false'}}", "not copied to the pods"},
    {"setting-ignored", warning, &cluster, "metadata: {}", "metadata: {annotations: {ray.io/ft-enabled: 'true'}}", "not read from pods"},
    {"setting-ignored", warning, &scaling, "enableInTreeAutoscaling: true", "autoscalerOptions: {idleTimeoutSeconds: 9}", "autoscaling is off"},
    {"setting-ignored", warning, &cluster, " # head", "\n            args: ['ray start --head --block']", "rayStartParams.num-cpus"},
    {"setting-ignored", warning, &cluster, "replicas: 2", "replicas: 2\n      maxReplicas: 1", "holds it at 1"},
    {"setting-ignored", warning, &plain, "env: []", "env: [{name: RAY_AUTH_TOKEN, value: x}]", "RAY_AUTH_MODE=token"},
    {"setting-ignored", warning, &nginx_web, "annotations: {", "annotations: {nginx.ingress.kubernetes.io/enable-underscores-in-headers: 'true', ", "whole controller"},
    {"setting-ignored", warning, &nginx_web, "ClassName: nginx", "ClassName: traefik", "the class is traefik"},
    {"entrypoint-split", warning, &job, "python main.py", "cd app && python main.py", "bash -c"},
    {"images-disagree", error, &cluster, "2.54.0 # worker", "2.52.1", "Ray versions differ"},
    {"images-disagree", error, &cluster, "2.54.0 # worker", "2.54.0-py312-gpu", "Python versions differ"},
    {"images-disagree", warning, &cluster, "rayproject/ray:2.54.0 # worker", "corp/ray:1.2.3", "corp/ray:1.2.3"},
    {"images-disagree", error, &plain, "2.54.0 # worker", "2.54.1", "Deployment worker"},
    {"images-disagree", error, &client, "2.54.0 # client", "2.9.0", "Job flow"},
    {"ray-version-stale", warning, &cluster, "rayVersion: 2.54.0", "rayVersion: 2.52.0", "rayVersion: \"2.54.0\""},
    {"image-floats", warning, &cluster, "2.54.0 # worker", "nightly", "ray:nightly"},
    {"start-flag-invalid", error, &cluster, "num-cpus", "num_cpus", "Write num-cpus."},
    {"start-flag-invalid", error, &cluster, "num-cpus", "--num-cpus", "Write num-cpus."},
    {"start-flag-invalid", warning, &cluster, "num-cpus", "from-the-future", "--help"},
    {"start-flag-invalid", error, &cluster, "\"0\"", "\"0.5\"", "not a whole number"},
    {"start-flag-invalid", error, &cluster, "rayStartParams: {}", "rayStartParams: {port: '6379'}", "only a head"},
    {"start-flag-invalid", error, &cluster, "rayStartParams: {}", R"(rayStartParams: {resources: '{"a": 1}'})", "JSON"},
    {"start-does-not-block", error, &plain, "6379 --block", "6379", "Deployment worker"},
    {"ray-not-first", warning, &cluster, "- name: ray-head", "- {name: logs, image: fluent-bit}\n          - name: ray-head", "first container, logs"},
    {"cpu-fractional", warning, &cluster, "cpu: 1", "cpu: 500m", "counts as 1"},
    {"autoscaler-lacks-cpus", error, &old_scaling, "limits", "requests", "before 2.41"},
    {"autoscaler-lacks-cpus", error, &scaling, "cpu: 1, ", "", "limit or request"},
    {"autoscaler-impatient", info, &gpus, "2.54.0 # head", "2.53.0", "300 s"},
    {"head-may-claim-gpus", info, &gpus, "2.54.0 # head", "2.54.0-gpu", "num-gpus: \"0\""},
    {"memory-overcommitted", warning, &cluster, "rayStartParams: {}", "rayStartParams: {object-store-memory: '3000000000'}", "2Gi"},
    {"shared-memory-small", info, &plain, "/dev/shm}] # head", "/data}]", "StatefulSet head"},
    {"probe-too-short", warning, &cluster, " # head", "\n            livenessProbe: {timeoutSeconds: 5, exec: {command: [sh, -c, 'wget -T 2 a && wget --timeout=10 b']}}", "12 s"},
    {"probe-too-short", warning, &cluster, " # head", "\n            readinessProbe: {exec: {command: [ray, health-check]}}", "after 1 s"},
    {"token-not-given", info, &newest, "authOptions: {mode: token}", "", "KubeRay"},
    {"token-not-given", error, &plain, "2.54.0 # head", "2.61.0", "from 2.61"},
    {"token-not-given", error, &plain, "env: []", "env: [{name: RAY_AUTH_MODE, value: token}, {name: RAY_AUTH_TOKEN, value: x}]", "Deployment worker sends no token"},
    {"token-not-given", warning, &client, "RAY_AUTH_TOKEN", "TOKEN", "Job flow"},
    {"node-tls-incomplete", error, &cluster, " # head", "\n            env: [{name: RAY_USE_TLS, value: '1'}]", "has RAY_USE_TLS off"},
    {"node-tls-incomplete", error, &plain, "env: []", "env: [{name: RAY_USE_TLS, value: 'true'}]", "no RAY_TLS_CA_CERT"},
    {"mesh-ports-unpinned", warning, &meshed, "disabled", "enabled", "rayway.dev/mesh: istio"},
    {"callback-to-localhost", warning, &cluster, " # worker", "\n            env: [{name: PREFECT_API_URL, value: 'http://127.0.0.1:4200/api'}]", "127.0.0.1:4200"},
    {"service-misses-head", error, &own_service, "node-type: head", "node-type: Head", "ray.io/node-type: head}"},
    {"service-misses-head", error, &own_service, ", ray.io/node-type: head", "", "as well as the head"},
    {"service-misses-head", error, &own_service, "kind: RayCluster\nmetadata: {name: demo}\nspec:", "kind: RayJob\nmetadata: {name: demo}\nspec:\n  rayClusterSpec:", "random name"},
    {"service-misses-head", error, &plain, "selector: {app: ray,", "selector: {app: rai,", "StatefulSet head"},
    {"service-misses-port", error, &plain, "targetPort: 8265", "targetPort: dashboard", "does not declare"},
    {"service-misses-port", error, &plain, "--head,", "--head, --dashboard-port=9000,", "listens on 9000"},
    {"service-misses-port", error, &plain, "$HEAD:6379", "$HEAD:6380", "lacks port 6380"},
    {"service-misses-port", error, &node_port, " # head", "\n            ports: [{containerPort: 8265}]", "workers cannot reach GCS"},
    {"service-misses-port", warning, &job, " # head", "\n            ports: [{containerPort: 8265}]", "named \"dashboard\""},
    {"service-misses-port", error, &nginx_web, " # head", "\n            ports: [{containerPort: 6379}]", "names port 8265"},
    {"service-hides-unready-head", warning, &headless, "Addresses: true", "Addresses: false", "Service ray-head"},
    {"service-hides-unready-head", warning, &node_port, "Addresses: true", "Addresses: false", "publishNotReadyAddresses: true"},
    {"service-hides-unready-head", info, &node_port, ", publishNotReadyAddresses: true", "", "Under KubeRay"},
    {"dashboard-not-listening", warning, &plain, "--dashboard-host=0.0.0.0, ", "", "--dashboard-host=0.0.0.0"},
    {"dashboard-not-listening", warning, &plain, "{name: ray-head}\nspec:", "{name: ray-head}\nspec:\n  ipFamilies: [IPv6]", "--dashboard-host=::"},
    {"service-misses-port", warning, &alb_web, "type: ip", "type: instance", "target-type: ip"},
    {"service-misses-port", error, &nginx_web, "num-cpus: \"0\"", "include-dashboard: 'false'", "runs none"},
    {"backend-not-found", warning, &nginx_web, "name: demo-head-svc", "name: demo", "Did you mean demo-head-svc?"},
    {"exposed-without-auth", warning, &node_port, "mode: token", "mode: disabled", "a NodePort"},
    {"exposed-without-auth", warning, &open_cluster, "  headGroupSpec:", "  headGroupSpec:\n      enableIngress: true", "RayCluster demo's Ingress"},
    {"exposed-without-auth", warning, &plain, "  selector:", "  type: LoadBalancer\n  selector:", "RAY_AUTH_MODE=token"},
    {"exposed-without-auth", warning, &nginx_login, "auth-url", "app-root", "the dashboard"},
    {"exposed-without-auth", info, &alb_web, "mode: token", "mode: disabled", "private network"},
    {"exposed-without-auth", warning, &alb_public, "mode: token", "mode: disabled", "outside the cluster"},
    {"exposed-without-auth", warning, &traefik_login, ",default-sso@kubernetescrd", "", "the dashboard"},
    {"exposed-without-auth", warning, &tcp_route, "mode: token", "mode: disabled", "TCPRoute front"},
    {"passthrough-to-cleartext", error, &passthrough, "enabled: true", "enabled: false", "Remove the annotation"},
    {"passthrough-to-cleartext", error, &passthrough, "10001", "8265", "the dashboard"},
    {"passthrough-to-cleartext", error, &tls_route, "Terminate", "Passthrough", "GRPCRoute"},
    {"grpc-behind-http1", error, &nginx_grpc, "protocol: GRPC", "protocol: HTTP", "backend-protocol: GRPC"},
    {"grpc-behind-http1", error, &alb_grpc, "version: GRPC", "version: HTTP1", "backend-protocol-version: GRPC"},
    {"grpc-behind-http1", error, &traefik_grpc, "h2c", "http", "serversscheme: h2c"},
    {"grpc-behind-http1", warning, &traefik_web, "demo-head-svc, port: {number: 8265}}}", "ray, port: {number: 10001}}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: ray}, spec: {selector: {ray.io/cluster: demo, ray.io/node-type: head}, ports: [{name: grpc, port: 10001}]}}", "serversscheme: h2c"},
    {"grpc-behind-http1", error, &gce_web, "8265", "10001", "Gateway"},
    {"grpc-behind-http1", warning, &other_grpc, "haproxy.org/server-proto: h2", "", "unless"},
    {"grpc-behind-http1", error, &http_route, "8265", "10001", "kubernetes.io/h2c"},
    {"grpc-behind-prefix", error, &nginx_grpc, "path: /", "path: /team-a/(.*)", "/team-a/"},
    {"grpc-behind-prefix", error, &nginx_grpc, "Prefix", "Exact", "only the path /"},
    {"backend-protocol-wrong", error, &nginx_grpc, "GRPC", "GRPCS", "RAY_USE_TLS off"},
    {"backend-protocol-wrong", error, &nginx_grpc, "10001", "8265", "only cleartext HTTP/1.1"},
    {"backend-protocol-wrong", error, &traefik_web, " # head", "\n            ports: [{containerPort: 8265, name: https}]", "named https"},
    {"backend-protocol-wrong", error, &grpc_route, "10001", "8265", "HTTPRoute"},
    {"ingress-needs-tls-client", warning, &nginx_grpc, "tls: [{secretName: front}]", "", "ray://ray.example.test:443"},
    {"ingress-needs-tls-client", warning, &alb_grpc, "certificate-arn", "group.name", "listen-ports: '[{\"HTTPS\": 443}]'"},
    {"ingress-needs-tls-client", info, &traefik_grpc, "ClassName: traefik\n  tls: [{secretName: front}]\n  rules:\n  - host: ray", "ClassName: nginx\n  tls: [{}]\n  rules:\n  - host: a\");b(\"", "ray://HOST:443"},
    {"ingress-needs-tls-client", info, &traefik_grpc, "ClassName: traefik", "ClassName: nginx", "_credentials"},
    {"ingress-drops-underscores", warning, &nginx_grpc, "headers: 'true'", "headers: 'false'", "client_id"},
    {"ingress-limits-body", warning, &nginx_grpc, "size: '0'", "size: 8g", "ray.put"},
    {"ingress-limits-body", warning, &nginx_web, "200m", "8m", "working_dir"},
    {"ingress-cuts-idle", warning, &nginx_web, "read-timeout", "send-timeout", "60 s"},
    {"ingress-cuts-idle", warning, &alb_web, "idle_timeout.timeout_seconds", "other", "idle_timeout"},
    {"ingress-cuts-idle", warning, &gce_web, "backend-config", "neg", "BackendConfig"},
    {"ingress-cuts-idle", warning, &gce_beta, "backend-config", "neg", "after 30 s"},
    {"ingress-snippet", warning, &nginx_web, "annotations: {", "annotations: {nginx.ingress.kubernetes.io/configuration-snippet: x, ", "configuration-snippet"},
    {"prefix-not-stripped", warning, &nginx_web, "path: /", "path: /demo", "rewrite-target"},
    {"prefix-not-stripped", warning, &nginx_rewriting, "path: /", "path: /demo", "front page"},
    {"prefix-not-stripped", warning, &http_route, "matches: []", "matches: [{path: {value: /demo}}]", "URLRewrite"},
    {"ingresses-collide", warning, &two_ingresses, "b.test", "a.test", "ingressOptions.host"},
    {"gcs-behind-proxy", warning, &tcp_route, "10001", "6379", "rayway join"},
    {"gcs-behind-proxy", warning, &plain, "$HEAD:6379", "gcs.example.test:80", "HTTP proxy"},
    {"address-in-pod-wrong", error, &client, "svc:10001", "svc", "Use ray://demo-head-svc:10001."},
    {"address-in-pod-wrong", error, &client, "svc:10001", "svc:8265", "the dashboard, not Ray Client"},
    {"address-in-pod-wrong", error, &client, "svc:10001", "svc:10001/team", "path"},
    {"address-in-pod-wrong", warning, &tls_client, "value: '1'", "value: '0'", "cleartext to port 443"},
    {"address-in-pod-wrong", warning, &client, "ray://demo-head-svc:10001", "demo-head-svc:6379", "raylet"},
    {"address-in-pod-wrong", error, &plain, "$HEAD:6379", "http://$HEAD:6379", "bare HOST:PORT"},
    {"address-in-pod-wrong", error, &plain, "$HEAD:6379", "$HEAD:80", "Use ray-head.default.svc:6379."},
    {"policy-blocks-flow", error, &fenced, "- from: [{podSelector: {}}]", "", "GCS on port 6379"},
    {"policy-blocks-flow", error, &fenced_plain, "- from: [{podSelector: {}}]", "- ports: [{port: 6379}]", "its random ports"},
    {"policy-blocks-flow", error, &fenced_plain, "UDP", "TCP", "DNS"},
    {"policy-blocks-flow", error, &fenced, "port: 443", "port: 80", "API server"},
    {"policy-blocks-flow", warning, &fenced_serve, "port: 8265", "port: 8000", "the operator"},
    {"policy-blocks-flow", warning, &own_policy, "DenyAllIngress}", "DenyAll}\n    enableInTreeAutoscaling: true", "the API server"},
    {"policy-blocks-flow", warning, &own_policy, "DenyAllIngress}", "DenyAll}\n    gcsFaultToleranceOptions: {redisAddress: 'redis.test:6379'}", "reaching Redis"},
};
// clang-format on

TEST(ManifestRules, EachFaultIsNamed) {
  for (const Case& fault : cases) {
    const Findings findings = examine(replaced(*fault.healthy, fault.from, fault.to));
    const bool found = std::ranges::any_of(findings, [&](const Finding& finding) {
      return finding.rule->code == fault.code && finding.severity == fault.severity &&
             finding.line > 0 && (finding.message + finding.fix).contains(fault.says);
    });
    EXPECT_TRUE(found) << fault.code << ": " << fault.to << "\n"
                       << to_text({.findings = findings}, {});
  }
}

TEST(ManifestRules, EachHealthyTwinIsSilent) {
  for (const Case& fault : cases) {
    Findings findings = examine(*fault.healthy);
    // No manifest can answer this note: it is for the client.
    std::erase_if(findings, [&](const Finding& finding) {
      const std::string_view code = finding.rule->code;
      return finding.severity == info && (code != fault.code || fault.severity != info) &&
             code == "ingress-needs-tls-client";
    });
    EXPECT_EQ(to_text({.findings = findings}, {}), "No faults found.\n")
        << fault.code << ": " << fault.to;
  }
}

TEST(ManifestRules, EveryRuleHasACaseAndACodeOfItsOwn) {
  std::set<std::string_view> tested;
  for (const Case& fault : cases) tested.insert(fault.code);
  std::vector<std::string_view> listed;
  for (const Rule* rule : manifest_rules()) listed.push_back(rule->code);
  EXPECT_THAT(listed, ::testing::UnorderedElementsAreArray(tested));
  for (const auto others : {address_rules(), live_rules()}) {
    for (const Rule* rule : others) EXPECT_FALSE(tested.contains(rule->code)) << rule->code;
  }
}

}  // namespace
}  // namespace rayway::checks::manifest::testing
