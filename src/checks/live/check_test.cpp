#include "checks/live/check.hpp"

#include <gmock/gmock.h>

#include <random>

#include "checks/live/logs.hpp"
#include "checks/live/start_line.hpp"
#include "checks/live/testing.hpp"
#include "checks/report.hpp"

namespace rayway::checks::live {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::World;
using testing::yaml;

World job(const std::string& status, const std::string& spec = "{}") {
  return World()
      .edit("job", "{kind: RayJob, spec: " + spec + ", status: {rayClusterName: c}}")
      .edit("job", "{status: " + status + "}")
      .ask("job");
}

World serving(const std::string& status = "{}") {
  return World()
      .edit("serve", R"({kind: RayService, status: {conditions: [{type: Ready, status: 'True'}],
        activeServiceStatus: {rayClusterName: c, applicationStatuses: {app: {status: RUNNING}}}}})")
      .edit("serve", "{status: " + status + "}")
      .ask("serve");
}

World service_with(const std::string& type, const std::string& fields = "",
                   const std::string& holds = "True") {
  return serving("{conditions: [{type: Ready, status: 'True'}, {type: " + type + ", status: '" +
                 holds + "', " + fields + "}]}");
}

World upgrading(const std::string& last_step, const std::string& type = "UpgradeInProgress") {
  return service_with(type, "message: no GPU, lastTransitionTime: '2030-01-01T10:00:00Z'")
      .edit("serve",
            "{status: {pendingServiceStatus: {rayClusterName: d, trafficRoutedPercent: 30,"
            " lastTrafficMigratedTime: '2030-01-01T" +
                last_step + ":00Z'}}}");
}

World retired(const std::string& time, const std::string& owner = "u") {
  return serving()
      .edit("serve", "{metadata: {uid: u}}")
      .edit("old",
            "{kind: RayCluster, status: {state: ready}, metadata: {ownerReferences: "
            "[{controller: true, uid: " +
                owner +
                "}], annotations: {rayway.dev/retired-at: "
                "'2030-01-01T" +
                time + ":00Z'}}}")
      .pod("old-head", "{ray.io/cluster: old, ray.io/node-type: head}", "ray start --head --block");
}

World with_redis() {
  World world;
  world.snapshot.endpoints["Service ns/redis"] = {.ready = 1};
  return world.edit("redis", "{kind: Service, spec: {selector: {app: redis}}}")
      .container("head", "{env: [{name: RAY_REDIS_ADDRESS, value: 'redis://redis:6379'}]}");
}

// Two Deployments and a Service, with no operator.
World plain() {
  World world;
  world.objects.clear();
  for (const auto& [name, command] :
       {std::pair<std::string, std::string>{"head", "ray start --head --block"},
        {"worker", "ray start --address $(HEAD):6379 --block"}}) {
    world.pod(name, "{app: " + name + "}", command)
        .container(name, "{env: [{name: HEAD, value: c-head-svc}]}")
        .edit(name, "{metadata: {ownerReferences: [{kind: ReplicaSet, controller: true, name: " +
                        name + "s-5d4f}]}}")
        .edit(name + "s",
              "{kind: Deployment, spec: {selector: {matchLabels: {app: " + name + "}}}}");
    world.objects[name + "s"].at("spec").as_object()["template"] = world.objects[name];
  }
  return world
      .edit("service",
            "{kind: Service, metadata: {name: c-head-svc}, spec: {selector: {app: head}, ports: "
            "[{port: 6379}]}}")
      .ask("workers");
}

World with(World world, void (*change)(World&)) {
  change(world);
  return world;
}

World refused(const std::string& message, const std::string& status = "True") {
  return World().edit("cluster", "{status: {conditions: [{type: ReplicaFailure, status: '" +
                                     status + "', message: '" + message + "'}]}}");
}

World deleted(const std::string& finalizer, const std::string& time) {
  return World().edit("cluster", "{metadata: {finalizers: [" + finalizer +
                                     "], deletionTimestamp: '2030-01-01T" + time + ":00Z'}}");
}

World policy(const std::string& spec) {
  return World().edit("wall", "{kind: NetworkPolicy, spec: " + spec + "}");
}

World running(const std::string& ray) {
  World world;
  world.runtime = {.ray = ray, .python = "3.11.2"};
  for (const char* pod : {"head", "worker"}) world.container(pod, "{image: 'own:1'}");
  return world.at("cluster", "/spec/headGroupSpec/template/spec/containers/0", "{image: 'own:1'}")
      .at("cluster", "/spec/workerGroupSpecs/0/template/spec/containers/0", "{image: 'own:1'}");
}

World wanting(const std::string& container) {
  return World().at("cluster", "/spec/workerGroupSpecs/0/template/spec/containers/0", container);
}

World reporting_drift(const std::string& generation) {
  return World().edit("cluster",
                      "{status: {conditions: [{type: PodsOutdated, status: 'True', reason: "
                      "Rolling, message: w0 drains, " +
                          generation + "}]}}");
}

struct Case {
  // Of all the findings. The first is the one that the case is about.
  std::vector<std::string_view> codes;
  std::string says;
  World fault;
  // As close to `fault` as a silent set-up can be.
  World twin = {};
};

std::vector<Case> service_cases() {
  const std::string pause = "{metadata: {annotations: {rayway.dev/upgrade: pause}}}";
  const std::string failing =
      "{status: {pendingServiceStatus: {applicationStatuses: {app: {status: UNHEALTHY}}}}}";
  const std::string trace =
      "reason: DeployFailed, message: " + std::string(2000, 'x') + " KeyError";
  return {
      {{"upgrade-rejected"},
       "KeyError",
       service_with("UpgradeRejected", trace).edit("serve", failing),
       service_with("UpgradeRejected", trace, "False")},
      {{"upgrade-rejected"},
       "warning[",
       service_with("UpgradeRejected", "reason: RollbackRequested"),
       serving()},
      {{"serve-unhealthy"},
       "RayCluster d",
       upgrading("11:59").edit("serve", failing),
       upgrading("11:59")},
      {{"upgrade-paused"},
       "rayway.dev/upgrade=resume",
       upgrading("10:00").edit("serve", pause),
       serving().edit("serve", pause)},
      {{"upgrade-stalled"},
       "30% of the traffic on the new cluster.\n  Operator: no GPU",
       upgrading("11:40"),
       upgrading("11:50")},
      {{"upgrade-stalled"},
       "rollback for 20 min",
       upgrading("11:40", "RollbackInProgress"),
       upgrading("11:40").edit("serve",
                               "{spec: {upgradeStrategy: {type: NewClusterWithIncrementalUpgrade, "
                               "clusterUpgradeOptions: {intervalSeconds: 600}}}}")},
      {{"drain-overdue"}, "delete raycluster/old", retired("11:40"), retired("11:50")},
      {{"drain-overdue"}, "retired 2 h ago", retired("10:00"), retired("10:00", "another")},
      {{"drain-overdue"},
       "RayCluster old",
       retired("11:40"),
       retired("11:40").edit("serve", "{metadata: {annotations: {rayway.dev/drain-timeout: 1h}}}")},
      {{"operator-refused", "serve-unhealthy"},
       "partly applied.\n  Operator: bounds",
       service_with("SpecNotApplied", "message: bounds")
           .edit("serve",
                 "{status: {activeServiceStatus: {applicationStatuses: {app: {status: "
                 "UNHEALTHY}}}}}"),
       service_with("SpecNotApplied", "message: bounds", "False")},
      {{"operator-refused"},
       "no applications",
       serving("{conditions: [{type: Ready, status: 'False', reason: ValidationFailed, message: no "
               "applications}]}"),
       serving()},
      {{"probe-failing"},
       "info[",
       serving()
           .container("worker", "{readinessProbe: {httpGet: {path: /-/healthz}}}")
           .unready("worker", "{started: true}"),
       serving()}};
}

std::vector<Case> object_cases() {
  const std::string redis_finalizer = "ray.io/gcs-ft-redis-cleanup-finalizer";
  return {
      {{"operator-not-acting"},
       "is 2 h old",
       World().edit("cluster", "{status: null}").without("head").without("worker"),
       World().edit("cluster", "{status: null}")},
      {{"operator-refused"},
       "name is too long",
       World()
           .edit("cluster", "{status: null}")
           .event("cluster", "InvalidRayClusterMetadata", "name is too long"),
       World().event("cluster", "InvalidRayClusterMetadata", "name is too long")},
      {{"operator-refused"},
       "bad TTL",
       job("{jobDeploymentStatus: ValidationFailed, message: bad TTL}")},
      {{"suspended"},
       R"({"suspend":false})",
       World().edit("cluster", "{spec: {suspend: true}}"),
       World().edit("cluster", "{spec: {suspend: false}}")},
      {{"suspended"},
       "Kueue's queue q",
       World().edit("cluster",
                    "{spec: {suspend: true}, metadata: {labels: {kueue.x-k8s.io/queue-name: q}}}")},
      {{"asleep"},
       "rayway.dev/asleep-since-",
       World().edit("cluster",
                    "{status: {state: suspended, conditions: [{type: Asleep, status: 'True'}]}}"),
       World().edit("cluster", "{status: {conditions: [{type: Asleep, status: 'True'}]}}")},
      {{"deletion-stuck"}, "finalizer a/b", deleted("a/b", "11:00"), deleted("a/b", "11:59")},
      {{"redis-cleanup-stuck"},
       "/metadata/finalizers/1",
       deleted("a/b, " + redis_finalizer, "11:00"),
       deleted(redis_finalizer, "11:59")},
      {{"job-failed"},
       "(AppFailed).\n  Operator: KeyError",
       job("{jobDeploymentStatus: Failed, reason: AppFailed, message: KeyError}"),
       job("{jobDeploymentStatus: Complete}")},
      {{"job-cluster-missing"},
       "RayCluster d",
       job("{}", "{clusterSelector: {ray.io/cluster: d}}"),
       job("{}", "{clusterSelector: {ray.io/cluster: c}}")},
      {{"job-waits-for-cluster", "pod-unschedulable"},
       "every pod",
       job("{jobDeploymentStatus: Initializing}").unscheduled("worker", "no"),
       job("{jobDeploymentStatus: Initializing}")},
      {{"job-lost-head"},
       "head pod head",
       job("{jobDeploymentStatus: Running, rayJobInfo: {startTime: '2030-01-01T09:00:00Z'}}"),
       job("{jobDeploymentStatus: Running, rayJobInfo: {startTime: '2030-01-01T10:01:00Z'}}")},
      {{"serve-unhealthy"},
       "No module",
       serving("{activeServiceStatus: {applicationStatuses: {app: {status: DEPLOY_FAILED, message: "
               "No module}}}}"),
       serving()},
      {{"rayservice-not-ready"},
       "ZeroServeEndpoints",
       serving("{conditions: [{type: Ready, status: 'False', reason: ZeroServeEndpoints}]}"),
       serving()},
      {{"upgrade-lacks-room", "pod-unschedulable"},
       "does not fit",
       serving("{pendingServiceStatus: {rayClusterName: c}}").unscheduled("worker", "no"),
       serving("{pendingServiceStatus: {rayClusterName: c}}")},
      {{"quota-exceeded"},
       "describe resourcequota",
       refused("exceeded quota: q"),
       refused("exceeded quota: q", "False")},
      {{"quota-exceeded"},
       "Give each container",
       plain().without("worker").event("workers", "FailedCreate",
                                       "failed quota: q: must specify cpu"),
       plain().event("workers", "FailedCreate", "failed quota: q: must specify cpu")},
      {{"limit-range-refused"}, "maximum cpu", refused("maximum cpu usage per Container is 1")},
      {{"creation-refused"}, "securityContext", refused("violates PodSecurity")},
      {{"creation-refused"},
       "Job job",
       job("{}")
           .edit("batch", "{kind: Job, metadata: {name: job}}")
           .event("batch", "FailedCreate", "denied"),
       job("{}")
           .edit("batch", "{kind: Job, metadata: {name: job}, status: {active: 1}}")
           .event("batch", "FailedCreate", "denied")},
      {{"pods-missing"},
       "1 of its 2",
       World().without("worker").event("cluster", "FailedToCreateWorkerPod", "old", 50min),
       World().without("worker").at("cluster", "/spec/workerGroupSpecs/0", "{replicas: 0}")},
      {{"service-without-pods"},
       R"({"app":"x"})",
       with(World().edit("x", "{kind: Service, spec: {selector: {app: x}}}").ask("x"),
            [](World& w) { w.snapshot.endpoints["Service ns/x"]; }),
       World().ask("service")},
      {{"no-ray-pods"},
       "Deployment workers",
       plain().container("head", "{args: [./run]}").container("worker", "{args: [./run]}"),
       plain()},
      {{"not-readable"},
       "events, pods: forbidden",
       with(
           World().without("worker"),
           [](World& w) { w.snapshot.unread = {{"pods", "forbidden"}, {"events", "forbidden"}}; })},
  };
}

std::vector<Case> pod_cases() {
  const std::string creating = "{reason: ContainerCreating}";
  const auto restarted = [](const std::string& time) {
    return World().status(
        "head",
        "{lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: '2030-01-01T" +
            time + ":00Z'}}}");
  };
  const auto submitter = [](const std::string& job_status) {
    return job("{jobStatus: " + job_status + "}")
        .pod("submit", "{ray.io/originated-from-crd: RayJob}", "ray job submit")
        .edit("submit",
              "{metadata: {ownerReferences: [{kind: Job, name: job, controller: true}]}, status: "
              "{phase: Failed}}")
        .unready("submit", "{state: {running: null, terminated: {exitCode: 1}}}");
  };
  return {
      {{"pod-unschedulable"},
       "Requests: cpu 64",
       World()
           .container("worker", "{resources: {requests: {cpu: '64'}}}")
           .unscheduled("worker", "3 Insufficient cpu")},
      {{"pod-unschedulable"},
       "the whole gang",
       World()
           .edit("worker", "{spec: {schedulerName: volcano}}")
           .unscheduled("worker", "pod group is not ready")},
      {{"pod-gated"},
       "Kueue has not",
       World()
           .edit("worker", "{spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}}")
           .unscheduled("worker", "gated")},
      {{"image-pull-failed"},
       "manifest unknown",
       World()
           .waiting("worker", "{reason: ImagePullBackOff}")
           .event("worker", "Failed", "Failed to pull image: manifest unknown"),
       World().event("worker", "Failed", "Failed to pull image: timeout")},
      {{"pod-config-missing"},
       "\"redis\" not found",
       World().waiting(
           "head", R"({reason: CreateContainerConfigError, message: 'secret "redis" not found'})")},
      {{"pod-config-missing"},
       "configmap",
       World()
           .waiting("head", creating)
           .event("head", "FailedMount", "configmap \"code\" not found"),
       World().event("head", "FailedMount", "configmap \"code\" not found")},
      {{"volume-unavailable"},
       "Multi-Attach",
       World()
           .waiting("worker", creating)
           .event("worker", "FailedAttachVolume", "Multi-Attach error")},
      {{"volume-unavailable"},
       "unbound",
       World().unscheduled("worker", "pod has unbound immediate PersistentVolumeClaims")},
      {{"container-crashed"},
       "(exit code 1; restarts: 3).\n  Log: ImportError: no torch\n",
       World().crashing("worker", "{exitCode: 1}",
                        "Traceback\n\x1b[31mImportError: no torch\x1b[39m\nbye\n")},
      {{"container-crashed"},
       "Add --block",
       plain().container("head", "{args: [ray start --head]}").crashing("head", "{exitCode: 0}")},
      {{"container-crashed"},
       "system:auth-delegator",
       World()
           .container("head", "{env: [{name: RAY_ENABLE_K8S_TOKEN_AUTH, value: 'true'}]}")
           .container("worker", "{env: [{name: RAY_ENABLE_K8S_TOKEN_AUTH, value: 'true'}]}")
           .crashing("head", "{exitCode: 1}", "AuthenticationError: InvalidAuthToken\n")},
      {{"container-crashed"}, "Submitter pod submit", submitter("RUNNING"), submitter("SUCCEEDED")},
      {{"out-of-memory"},
       "limit 1Gi",
       World()
           .container("worker", "{resources: {limits: {memory: 1Gi}}}")
           .crashing("worker", "{exitCode: 137, reason: OOMKilled}")},
      {{"out-of-memory"}, "warning[", restarted("11:30"), restarted("10:30")},
      {{"probe-failing"},
       "Add the missing program",
       World().unready("worker").event("worker", "Unhealthy",
                                       "Readiness probe failed: wget: command not found"),
       World().event("worker", "Unhealthy", "Readiness probe failed: refused")},
      {{"probe-failing"},
       "timeoutSeconds",
       World()
           .crashing("worker", "{exitCode: 137}")
           .event("worker", "Unhealthy", "Liveness probe failed: command timed out")},
      {{"probe-failing"},
       "info[",
       World()
           .container("worker", "{readinessProbe: {exec: {command: [wget localhost/-/healthz]}}}")
           .unready("worker")
           .event("worker", "Unhealthy", "Readiness probe failed: success")},
      {{"pod-evicted"},
       "low on resource",
       World().edit(
           "worker",
           "{status: {phase: Failed, reason: Evicted, message: The node was low on resource}}")},
      {{"node-unreachable"},
       "node n1",
       World().edit("worker", "{status: {conditions: [{type: Ready, status: 'False'}]}}")},
      {{"pod-stuck-terminating"},
       "node n1",
       World().edit("worker", "{metadata: {deletionTimestamp: '2030-01-01T11:00:00Z'}}"),
       World().edit("worker", "{metadata: {deletionTimestamp: '2030-01-01T12:00:20Z'}}")},
      {{"pod-not-ready"},
       "no addresses",
       World().waiting("head", creating).event("head", "FailedCreatePodSandBox", "no addresses")},
      {{"pod-not-ready"},
       "info[",
       World()
           .waiting("head", creating)
           .edit("head", "{metadata: {creationTimestamp: '2030-01-01T11:59:00Z'}}")},
      {{"autoscaler-may-give-up", "pod-not-ready"},
       "300 s",
       World()
           .edit("cluster", "{spec: {enableInTreeAutoscaling: true}}")
           .waiting("worker", creating),
       World().edit("cluster", "{spec: {enableInTreeAutoscaling: true}}")},
  };
}

std::vector<Case> joining_cases() {
  const std::string ours = "Waiting for the head. DNS: h does not resolve\nWaiting for the head. ";
  const std::string token =
      "{env: [{name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: s, key: k}}}]}";
  const std::string tls = "{env: [{name: RAY_USE_TLS, value: '1'}]}";
  const std::string gcs_failure = "Failed to connect to GCS at address h\n";
  const auto meshed = [] {
    World world;
    world.objects["worker"]
        .at_pointer("/spec/containers")
        .as_array()
        .push_back(yaml("{name: istio-proxy}"));
    return world;
  };
  const auto no_endpoints = [](World& w) { w.snapshot.endpoints["Service ns/c-head-svc"] = {}; };
  return {
      {{"worker-waits-for-head", "pod-unschedulable"},
       "head pod head",
       World().held().unscheduled("head", "no")},
      {{"head-service-missing"}, "no Service ns/c-head-svc", plain().without("service"), plain()},
      {{"head-service-empty"},
       "which head pod head does not match",
       with(World().edit("service", "{spec: {selector: {typo: x}}}"), no_endpoints)},
      {{"head-service-empty"},
       "which no pod matches",
       with(plain().edit("service", "{spec: {selector: {app: x}}}").log("worker", gcs_failure),
            no_endpoints),
       plain()},
      {{"head-not-published", "pod-not-ready"},
       R"("publishNotReadyAddresses":true)",
       with(World().held().unready("head"),
            [](World& w) { w.snapshot.endpoints["Service ns/c-head-svc"] = {.unready = 1}; })},
      {{"head-port-wrong"},
       "GCS is on 6380",
       World().container("head", "{args: [ray start --head --port 6380]}"),
       plain()
           .container("head", "{args: [ray start --head --port 6380]}")
           .edit("service", "{spec: {ports: [{port: 6379, targetPort: 6380}]}}")},
      {{"head-port-wrong"},
       "has no port 6379",
       plain().edit("service", "{spec: {ports: [{port: 8265}]}}"),
       plain().edit("service", "{spec: {clusterIP: None, ports: [{port: 8265}]}}")},
      {{"cluster-domain-wrong"},
       "CLUSTER_DOMAIN=corp.test",
       with(World().held(), [](World& w) { w.snapshot.cluster_domain = "corp.test"; }),
       with(World(), [](World& w) { w.snapshot.cluster_domain = "cluster.local"; })},
      {{"worker-dns-failed"},
       "at step DNS",
       World().held("Waiting for the head. DNS: h does not resolve\n"),
       World().log("worker", ours, "wait-gcs-ready")},
      {{"worker-tcp-failed"},
       "h:6379 does not answer",
       World().held(ours + "TCP: h:6379 does not answer\n")},
      {{"worker-blocked-by-policy"},
       "ns/wall blocks ingress at the head's port 6379",
       policy("{podSelector: {}}").held(),
       policy("{podSelector: {}, ingress: [{from: [{podSelector: {}}]}]}")},
      {{"worker-blocked-by-policy"},
       "spec.ingress: {from: [{podSelector: {matchLabels: {ray.io/cluster: c}}}]}",
       policy("{podSelector: {}}").held()},
      {{"worker-blocked-by-policy"},
       "DNS lookups",
       policy("{podSelector: {}, policyTypes: [Egress]}").held()},
      {{"worker-cannot-join"},
       "Still waiting",
       policy("{podSelector: {}, ingress: [{from: [{podSelector: {}}]}]}").held()},
      {{"worker-cannot-join"},
       "rayway join",
       plain()
           .container("worker", "{args: ['ray start --address=gcs.example.test:80']}")
           .log("worker", gcs_failure),
       plain()
           .container("worker", "{args: ['ray start --address=gcs.example.test:80']}")
           .log("worker", gcs_failure + "Ray runtime started.\n")},
      {{"worker-tls-mismatch"},
       "only the head",
       World().container("head", tls).held(),
       World().container("head", tls).container("worker", tls)},
      {{"worker-token-refused"},
       "from Secret s",
       World().container("head", token).held(),
       World().container("head", token).container("worker", token)},
      {{"worker-token-refused"},
       "the head refuses it",
       World()
           .container("head", token)
           .container("worker", token)
           .crashing("worker", "{exitCode: 1}", "InvalidAuthToken: wrong")},
      {{"worker-behind-mesh"}, "native sidecars", meshed().held(), meshed()},
  };
}

std::vector<Case> runtime_cases() {
  const std::string redis_failure = "Could not establish connection to Redis 10.0.0.9:6379\n";
  const std::string fork = "Check failed: next_worker->state == KICKED\n";
  const auto builds = [](const std::string& digest) {
    return World()
        .status("head", "{imageID: a@sha256:1}")
        .status("worker", "{imageID: 'b@sha256:" + digest + "'}");
  };
  return {
      {{"redis-service-missing"},
       "no Service ns/redis",
       with_redis().without("redis").crashing("head", "{exitCode: 1}"),
       with_redis()},
      {{"redis-not-ready"},
       "redis:6379",
       with(with_redis(),
            [](World& w) { w.snapshot.endpoints["Service ns/redis"] = {.unready = 1}; }),
       with(with_redis().edit("redis", "{spec: {type: ExternalName}}"),
            [](World& w) { w.snapshot.endpoints["Service ns/redis"] = {}; })},
      {{"redis-password-refused"},
       "WRONGPASS",
       with_redis().crashing("head", "{exitCode: 1}", "WRONGPASS invalid\n" + redis_failure),
       with_redis()},
      {{"redis-unreachable"},
       "10.0.0.9",
       with_redis().log("head", redis_failure),
       with_redis().log("head", redis_failure + "Ray runtime started.")},
      {{"running-version-differs"}, "runs Ray 2.61.0", running("2.61.0"), running("2.54.1")},
      {{"worker-version-mismatch"},
       "runs Ray 2.54.0 on Python 3.12.1, and its head Ray 2.54.0 on Python 3.11.2",
       World().crashing("worker", "{exitCode: 1}",
                        "RuntimeError: Version mismatch: The cluster was started with:\n    Ray: "
                        "2.54.0\n    Python: 3.11.2\n"
                        "This process on node 10.0.0.1 was started with:\n    Ray: 2.54.0\n    "
                        "Python: 3.12.1\n")},
      {{"worker-version-mismatch"},
       "image of Ray 2.52.1",
       plain().container("worker", "{image: 'rayproject/ray:2.52.1-gpu'}"),
       plain().container("worker", "{image: 'rayproject/ray:2.54.0-gpu'}")},
      {{"image-builds-differ"}, "than pod head", builds("2"), builds("1")},
      {{"client-server-fork"},
       "GRPC_ENABLE_FORK_SUPPORT=0",
       World().log("head", fork, "ray_client_server.err"),
       World()
           .log("head", fork, "ray_client_server.err")
           .container("head", "{env: [{name: GRPC_ENABLE_FORK_SUPPORT, value: '0'}]}")},
      {{"dashboard-ipv4-only"},
       "IPv6",
       World().edit("head", "{status: {podIP: 'fd00::1'}}"),
       World().edit("head",
                    "{status: {podIP: 'fd00::1', podIPs: [{ip: 'fd00::1'}, {ip: 10.0.0.1}]}}")},
      {{"pods-outdated"},
       "-l ray.io/cluster=c,ray.io/group=g",
       wanting("{image: 'rayproject/ray:2.54.0-gpu'}"),
       World().container("worker", "{image: 'mirror.test/rayproject/ray:2.54.0@sha256:1'}")},
      {{"pods-outdated"},
       "limits.cpu 1 instead of 2; another value of A",
       wanting("{resources: {limits: {cpu: 2}}, env: [{name: A, value: b}]}")
           .container("worker", "{resources: {limits: {cpu: '1'}}}"),
       wanting("{resources: {limits: {cpu: 1000m}}}")
           .container("worker", "{resources: {limits: {cpu: '1'}}}")},
      {{"pods-outdated"},
       "limits.cpu 0",
       wanting("{resources: {limits: {cpu: 2}}}"),
       wanting("{resources: {limits: {cpu: 2}}}").edit("cluster", "{metadata: {generation: 1}}")},
      {{"pods-outdated"},
       "w0 drains",
       reporting_drift("observedGeneration: 2"),
       reporting_drift("observedGeneration: 1")},
      {{"pods-orphaned"},
       "group g",
       World().edit("cluster", "{spec: {workerGroupSpecs: []}}"),
       World()
           .edit("cluster", "{spec: {workerGroupSpecs: []}}")
           .edit("worker", "{metadata: {annotations: {rayway.dev/drain-until: soon}}}")},
  };
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto some : {object_cases, service_cases, pod_cases, joining_cases, runtime_cases})
    cases.append_range(some());
  return cases;
}

std::multiset<std::string_view> codes_of(const Report& report) {
  std::multiset<std::string_view> codes;
  for (const Finding& finding : report.findings) codes.insert(finding.rule->code);
  return codes;
}

TEST(LiveRules, EachFindsItsFaultAndNothingElseAndLeavesItsTwinAlone) {
  std::set<std::string_view> tested;
  for (const Case& each : all_cases()) {
    const Report report = check_state(each.fault.read());
    const std::string text = to_text(report, {});
    EXPECT_EQ(codes_of(report), std::multiset(each.codes.begin(), each.codes.end())) << text;
    EXPECT_THAT(text, HasSubstr(each.says));
    const Report twin = check_state(each.twin.read());
    EXPECT_TRUE(twin.findings.empty()) << each.codes.front() << ": " << to_text(twin, {});
    tested.insert(each.codes.front());
  }
  for (const Rule* rule : live_rules()) EXPECT_EQ(tested.erase(rule->code), 1) << rule->code;
  EXPECT_TRUE(tested.empty());
}

TEST(LiveRules, AddTheManifestsFindingsOnRelatedObjectsAndSayNothingTwice) {
  const auto codes = [](World world) {
    for (auto& [name, object] : world.objects) {
      object.as_object()["apiVersion"] = name == "wall"      ? "networking.k8s.io/v1"
                                         : name == "service" ? "v1"
                                                             : "ray.io/v1";
    }
    return codes_of(check_snapshot(world.read()));
  };
  World other;
  other.objects["other"] = wanting("{image: 'rayproject/ray:2.9.0'}").objects["cluster"];
  EXPECT_FALSE(codes(other.edit("other", "{metadata: {name: other}}")).contains("images-disagree"));
  EXPECT_TRUE(codes(other.ask("other")).contains("images-disagree"));
  EXPECT_TRUE(codes(policy("{podSelector: {}}")).contains("policy-blocks-flow"));
  EXPECT_FALSE(codes(policy("{podSelector: {}}").held()).contains("policy-blocks-flow"));
}

TEST(LiveRules, SayWhatIsWell) {
  EXPECT_EQ(to_text(check_state(running("2.54.0").read()), {}),
            "ok Operator        has acted on raycluster/c\n"
            "ok Pods            2 of 2 ready in raycluster/c\n"
            "ok Versions        Ray 2.54.0 on Python 3.11.2, says the head's dashboard\n"
            "ok Head's address  c-head-svc.ns.svc.cluster.local:6379\n\nNo faults found.\n");
  EXPECT_THAT(to_text(check_state(upgrading("11:59").read()), {}),
              HasSubstr("rayservice/serve is moving to raycluster/d, with 30% of the traffic"));
}

TEST(LiveRules, AThousandPodsWithOneCauseGiveOneFindingAndFewTrees) {
  World world;
  world.waiting("worker", "{reason: ErrImagePull}");
  for (int number = 0; number < 1000; ++number) {
    const std::string name = "w" + std::to_string(number);
    world.objects[name] = world.objects["worker"];
    world.edit(name, "{metadata: {name: " + name + "}, spec: {nodeName: node" + name + "}}");
    if (number % 2 == 0)
      world.waiting(name, "{reason: ImagePullBackOff, message: pod " + name + "}");
  }
  const Snapshot snapshot = world.read();
  EXPECT_EQ(snapshot.pods.size(), 3);
  const Report report = check_state(snapshot);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.findings[0].message, HasSubstr("(and 1000 more) cannot pull"));
}

TEST(LiveRules, SurviveObjectsWithAnyPartMissingOrIllTyped) {
  std::mt19937 random(4);
  const json::value junk = yaml("[null, 7, -1, '', '$', 'a.b', [], {}, [null], {a: b}]");
  for (Case& each : all_cases()) {
    for (int round = 0; round < 6; ++round) {
      auto& objects = each.fault.objects;
      json::value* part = &std::next(objects.begin(), random() % objects.size())->second;
      do {
        part = part->is_object()
                   ? &(part->get_object().begin() + random() % part->get_object().size())->value()
                   : &part->get_array().front();
      } while (random() % 5 != 0 && (!base::JsonView(*part).members().empty() ||
                                     !base::JsonView(*part).items().empty()));
      *part = junk.at(random() % junk.as_array().size());
      EXPECT_NO_THROW(check_snapshot(each.fault.read()));
    }
  }
}

Scope scope_without_pods(const World& world) {
  Snapshot snapshot = world.read();
  snapshot.pods.clear();
  return find_scope(snapshot);
}

TEST(LiveScope, LeadsFromEachKindToItsPodsAndNoFurther) {
  World world =
      plain()
          .edit("other", "{kind: Deployment, spec: {selector: {matchLabels: {app: other}}}}")
          .edit("door", "{kind: Ingress, spec: {defaultBackend: {service: {name: c-head-svc}}}}");
  for (const char* start : {"heads", "workers", "service", "door"}) {
    const Scope scope = scope_without_pods(world.ask(start));
    EXPECT_THAT(scope.selectors, ElementsAre("app=head", "app=worker")) << start;
    EXPECT_TRUE(scope.subjects.contains("Ingress ns/door")) << start;
  }

  const std::string owned =
      "{kind: RayJob, metadata: {ownerReferences: [{name: cron, controller: true}]}}";
  World cron = job("{}")
                   .edit("job", owned)
                   .edit("cron", "{kind: RayCronJob}")
                   .edit("older", owned)
                   .edit("older", "{metadata: {creationTimestamp: '2030-01-01T09:00:00Z'}}")
                   .ask("cron");
  EXPECT_THAT(scope_without_pods(cron).selectors, ElementsAre("job-name=job", "ray.io/cluster=c"));

  world.edit("other",
             R"({spec: {selector: {matchExpressions: [{key: a, operator: NotIn, values: [b, c]},
                                                               {key: d, operator: DoesNotExist}]}}})");
  EXPECT_THAT(scope_without_pods(world.ask("other")).selectors,
              ElementsAre("app=other,a notin (b,c),!d"));
}

TEST(LiveScope, ReadsAddressesAsTheShellAndDnsWould) {
  const Snapshot snapshot = World().read();
  for (const auto& [flags, service] : std::map<std::string, std::string>{
           {"--address=h:1", "Service ns/h"},
           {"\\\n  --address \"h.other.svc:1\"", "Service other/h"},
           {"--address=${A}:1", "Service ns/from-env"},
           {"--address=$RAY_HEAD_SERVICE_HOST:$PORT", "Service ns/ray-head"},
           {"--address=pod-0.c-head-svc:1", "Service ns/c-head-svc"},
           {"--address=pod-0.h.ns.svc.corp.test:1", "Service ns/h"},
           {"--address=10.0.0.1:1", ""},
           {"--address=[::1]:1", ""},
           {"--address=$UNKNOWN", ""},
           {"--address=h`id`:1", ""},
           {"--block; echo --address=h:1", ""}}) {
    json::value spec =
        yaml("{containers: [{name: a}, {env: [{name: A, value: from-env}], args: [x]}]}");
    spec.at_pointer("/containers/1/args/0") = "ray start " + flags;
    EXPECT_EQ(head_destination(snapshot, spec).value_or(Destination()).subject(), service) << flags;
  }
}

TEST(LiveScope, FindsTheDomainAndTheTellingLine) {
  EXPECT_EQ(domain_in_corefile(".:53 {\n  kubernetes corp.test in-addr.arpa ip6.arpa {\n}}"),
            "corp.test");
  EXPECT_EQ(domain_in_corefile("kubernetes a.test b.test {"), "");
  EXPECT_EQ(telling_line("Check failed: x\nRuntimeError: y\nz"), "Check failed: x");
  EXPECT_EQ(telling_line("a\nb\x1b[\n \n"), "b");
}

}  // namespace
}  // namespace rayway::checks::live
