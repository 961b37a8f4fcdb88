#include "checks/live/rules.hpp"

#include <array>

namespace rayway::checks {
namespace live::rule {

using enum Severity;

const Rule operator_not_acting{
    "operator-not-acting", error, "",
    "The object has no status and nothing was made for it. No operator is running, it does not "
    "watch this namespace, or its feature gate for the kind is off. An operator that caches every "
    "pod of a large cluster may also be killed for memory, over and over."};

const Rule operator_refused{
    "operator-refused", error,
    "InvalidRayClusterSpec\n"
    "InvalidRayClusterMetadata\n"
    "ValidationFailed\n"
    "SpecNotApplied",
    "The operator has read the object and will not act on it, or on a part of it. KubeRay says so "
    "only in an event, which expires after an hour. A name that is too long is a common cause: 53 "
    "characters for a cluster, and under KubeRay 47 for a job or a service."};

const Rule suspended{"suspended", info, "",
                     "`spec.suspend` is true, so there are no pods. With Kueue's queue label, it "
                     "is Kueue that holds the object until its quota has room."};

const Rule asleep{"asleep", info, "",
                  "The cluster was idle for as long as `rayway.dev/sleep-after` says, so there are "
                  "no pods. Only a connection through the gateway wakes it: a RayJob that selects "
                  "it, or a client of the head's Service, does not."};

const Rule deletion_stuck{"deletion-stuck", warning, "",
                          "The object was deleted, and a finalizer holds it. The controller that "
                          "owns the finalizer is not running, or cannot finish."};

const Rule job_failed{
    "job-failed", error,
    "AppFailed\n"
    "SubmissionFailed\n"
    "DeadlineExceeded\n"
    "JobStatusCheckTimeoutExceeded\n"
    "JobDeploymentStatusTransitionGracePeriodExceeded",
    "The RayJob has failed; its reason tells whether the program, the submitter or a deadline "
    "ended it. KubeRay also fails a healthy job whose submitter lost the log stream."};

const Rule job_cluster_missing{"job-cluster-missing", error, "",
                               "`spec.clusterSelector` names a RayCluster that the namespace does "
                               "not have. The job waits for it without end."};

const Rule job_waits_for_cluster{
    "job-waits-for-cluster", info, "",
    "A job is submitted only when every pod of its cluster is ready, however low `minReplicas` "
    "is. One pending worker holds back a job that could run."};

const Rule job_lost_head{
    "job-lost-head", error, "",
    "The head started after the job did, and has no record of it. The RayJob may stay `Running` "
    "and keep its cluster; in `HTTPMode` KubeRay runs the job again from the start."};

const Rule serve_unhealthy{"serve-unhealthy", error,
                           "DEPLOY_FAILED\n"
                           "UNHEALTHY",
                           "A Serve application of the RayService does not run. While that holds "
                           "on a pending cluster, the upgrade does not finish."};

const Rule rayservice_not_ready{
    "rayservice-not-ready", error,
    "ZeroServeEndpoints\n"
    "InitializingTimeout",
    "The RayService has no pod that serves. If its pods are ready, the operator may be unable to "
    "reach the head's dashboard, for instance because of a NetworkPolicy."};

const Rule upgrade_lacks_room{"upgrade-lacks-room", warning, "BothActivePendingClustersExist",
                              "A RayService upgrade builds a whole second cluster before it "
                              "removes the first, and there is no room for the second."};

const Rule upgrade_rejected{
    "upgrade-rejected", error,
    "UpgradeRejected\n"
    "DeployFailed\n"
    "ServeUnhealthy\n"
    "ConfigRefused\n"
    "NewClusterLost\n"
    "RollbackRequested",
    "Rayway's operator has given up a RayService's new cluster, and the old one serves on. The "
    "spec "
    "is tried again only after it is edited. It is a warning if you asked for the rollback."};

const Rule upgrade_paused{
    "upgrade-paused", info, "",
    "The RayService has the annotation `rayway.dev/upgrade: pause`, so Rayway's operator moves no "
    "more traffic, and both clusters keep running. KubeRay ignores the annotation."};

const Rule upgrade_stalled{
    "upgrade-stalled", warning, "UpgradeInProgress\nRollbackInProgress",
    "A RayService's upgrade or rollback has moved no traffic for 15 minutes more than its "
    "`intervalSeconds`. Replicas may lack the resources that they ask for or be slow to load, or "
    "the Gateway may not be ready."};

const Rule drain_overdue{
    "drain-overdue", warning, "",
    "A RayService's old cluster has outlived both `rayClusterDeletionDelaySeconds` and "
    "`rayway.dev/drain-timeout`. The operator that should delete it is not running, or may not."};

const Rule quota_exceeded{
    "quota-exceeded", error,
    "exceeded quota\n"
    "failed quota\n"
    "must specify limits.cpu",
    "A ResourceQuota refuses new pods: it is used up, or a container lacks a request or a limit "
    "that it counts. Init containers and sidecars count too."};

const Rule limit_range_refused{"limit-range-refused", error,
                               "usage per Container is\n"
                               "usage per Pod is\n"
                               "limit to request ratio per",
                               "A LimitRange refuses the pod's requests or limits. The containers "
                               "that an operator adds are small, and may fall below its minimum."};

const Rule creation_refused{
    "creation-refused", error,
    "violates PodSecurity\n"
    "admission webhook\n"
    "error looking up service account\n"
    "FailedCreate",
    "The API server refuses a pod or another child: Pod Security, an admission policy or webhook, "
    "a missing ServiceAccount, or a template that is not valid."};

const Rule pods_missing{
    "pods-missing", warning, "",
    "There are fewer pods than the spec asks for, and no refusal is on record. Their controller is "
    "stopped or busy, or is waiting before it replaces pods that failed."};

const Rule pod_unschedulable{"pod-unschedulable", error,
                             "FailedScheduling\n"
                             "nodes are available\n"
                             "Insufficient cpu\n"
                             "Insufficient memory\n"
                             "had untolerated taint",
                             "No node has room for the pod, or none matches its selectors and "
                             "tolerations. A node autoscaler may yet add one."};

const Rule pod_gated{"pod-gated", warning,
                     "SchedulingGated\n"
                     "Scheduling is blocked due to non-empty scheduling gates",
                     "A scheduling gate holds the pod. Kueue uses gates for scale-ups beyond a "
                     "queue's quota."};

const Rule image_pull_failed{"image-pull-failed", error,
                             "ErrImagePull\n"
                             "ImagePullBackOff\n"
                             "ErrImageNeverPull\n"
                             "InvalidImageName",
                             "The image's name or tag is wrong, the registry wants credentials, or "
                             "the node cannot reach it."};

const Rule pod_config_missing{"pod-config-missing", error,
                              "CreateContainerConfigError\n"
                              "couldn't find key\n"
                              "MountVolume.SetUp failed for volume",
                              "The pod refers to a Secret or a ConfigMap, or to a key of one, that "
                              "its namespace does not have. It starts once that exists."};

const Rule volume_unavailable{
    "volume-unavailable", error,
    "FailedMount\n"
    "FailedAttachVolume\n"
    "Multi-Attach error\n"
    "pod has unbound immediate PersistentVolumeClaims",
    "A claim is missing or unbound, or its volume cannot be attached. The pods of a group share a "
    "template, so a `ReadWriteOnce` claim ties them to one node."};

const Rule container_crashed{
    "container-crashed", error,
    "CrashLoopBackOff\n"
    "Back-off restarting failed container\n"
    "RunContainerError",
    "A container ends or cannot start. The finding quotes the line of its log that most likely "
    "says why. It is a warning if the pod has recovered within the last hour."};

const Rule out_of_memory{
    "out-of-memory", error, "OOMKilled",
    "The kernel killed a container at its memory limit. Ray is told that the whole limit is free "
    "for tasks, although its own processes and the object store use a part."};

const Rule probe_failing{
    "probe-failing", error,
    "Readiness probe failed\n"
    "Liveness probe failed\n"
    "Startup probe failed\n"
    "wget: command not found",
    "A container runs and fails its probe. KubeRay's probes need `wget` in the image unless "
    "`rayVersion` is 2.53 or later, and can time out on a busy node."};

const Rule pod_evicted{"pod-evicted", error,
                       "Evicted\n"
                       "The node was low on resource\n"
                       "TerminationByKubelet",
                       "The node ended the pod, which kills its tasks as a crash would. Ray's logs "
                       "and spilled objects in `/tmp/ray` count as ephemeral storage."};

const Rule node_unreachable{"node-unreachable", error, "NodeNotReady",
                            "The pod's node has stopped reporting."};

const Rule pod_stuck_terminating{
    "pod-stuck-terminating", warning, "",
    "The pod has outlasted its grace period: its node is unreachable, or a finalizer holds it. No "
    "new head is made while the old one may be running."};

const Rule pod_not_ready{"pod-not-ready", warning,
                         "FailedCreatePodSandBox\n"
                         "ContainerCreating\n"
                         "PodInitializing",
                         "The pod is not ready, and shows none of the known faults. For its first "
                         "five minutes that is only a note, unless it has a warning event."};

const Rule autoscaler_may_give_up{
    "autoscaler-may-give-up", info, "",
    "Ray's autoscaler removes a worker that takes too long to start, which a new GPU node and a "
    "large image can. The limit is `RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S`: 300 s in "
    "older releases, an hour in Ray 2.61."};

const Rule worker_waits_for_head{"worker-waits-for-head", info, "Waiting for GCS to be ready",
                                 "The worker is well, and waits for a head that is not ready. The "
                                 "fault, if any, is the head's."};

const Rule head_service_missing{"head-service-missing", error,
                                "Failed to connect to GCS at address\n"
                                "Still waiting for GCS to be ready",
                                "The worker's `--address` names a Service that does not exist."};

const Rule head_service_empty{"head-service-empty", error, "Failed to connect to GCS at address",
                              "The head is there, but its Service has no address: the selector "
                              "does not match the head's labels."};

const Rule head_not_published{
    "head-not-published", warning, "DNS resolution failed",
    "The head's Service hides it until it is ready, so workers cannot resolve or reach it, and the "
    "failed lookups stay cached for 30 s. Set `publishNotReadyAddresses`."};

const Rule head_port_wrong{
    "head-port-wrong", error, "Unable to connect to GCS (ray head) at",
    "The port that workers dial does not lead to the one where GCS listens."};

const Rule cluster_domain_wrong{
    "cluster-domain-wrong", error,
    "DNS resolution failed\n"
    "does not resolve",
    "The head's name ends in another domain than the cluster's DNS serves. KubeRay assumes "
    "`cluster.local` unless its `CLUSTER_DOMAIN` says otherwise."};

const Rule worker_dns_failed{
    "worker-dns-failed", error,
    "Waiting for the head. DNS:\n"
    "DNS resolution failed\n"
    "Name or service not known",
    "The head's name does not resolve in the worker's pod, although its Service has an address. A "
    "miss is cached for 30 s; beyond that, suspect the cluster's domain, the pod's `dnsPolicy` or "
    "the DNS servers."};

const Rule worker_blocked_by_policy{
    "worker-blocked-by-policy", error,
    "Waiting for the head. TCP:\n"
    "Failed to connect to GCS at address",
    "A NetworkPolicy keeps a waiting worker from its head, or from DNS."};

const Rule worker_tcp_failed{
    "worker-tcp-failed", error,
    "Waiting for the head. TCP:\n"
    "Connection refused",
    "The head's name resolves, and its port refuses or ignores the worker."};

const Rule worker_tls_mismatch{
    "worker-tls-mismatch", error,
    "Handshake failed\n"
    "WRONG_VERSION_NUMBER\n"
    "is not in peer certificate",
    "`RAY_USE_TLS` is on at one end only, or an end does not accept the other's certificate."};

const Rule worker_token_refused{"worker-token-refused", error,
                                "InvalidAuthToken: Authentication token is missing or incorrect\n"
                                "AuthenticationError",
                                "The head wants a token, and the worker has none or another one. A "
                                "pod reads a Secret's value only as its container starts."};

const Rule worker_behind_mesh{
    "worker-behind-mesh", warning,
    "Waiting for the head. GCS:\n"
    "Still waiting for GCS to be ready",
    "A service mesh redirects the pod's traffic to a proxy that starts only after the init "
    "containers, so `wait-gcs-ready` cannot get out. Under strict mutual TLS, Ray's nodes also "
    "need every port that they use listed in a headless Service."};

const Rule worker_cannot_join{
    "worker-cannot-join", error,
    "Failed to connect to GCS within\n"
    "Unable to connect to GCS (ray head) at\n"
    "Still waiting for GCS to be ready",
    "The worker does not get an answer from GCS, and no earlier step shows a fault. An address "
    "outside the cluster must carry gRPC: an HTTP/1.1 ingress does not."};

const Rule redis_service_missing{"redis-service-missing", error,
                                 "Failed to resolve DNS\n"
                                 "Failed to connect to Redis",
                                 "The head's Redis address names a Service that does not exist."};

const Rule redis_not_ready{
    "redis-not-ready", error,
    "Could not establish connection to Redis\n"
    "Failed to connect to Redis",
    "Redis's Service has no ready pod. The head stalls or restarts until it has."};

const Rule redis_password_refused{
    "redis-password-refused", error,
    "WRONGPASS invalid username-password pair\n"
    "NOAUTH Authentication required\n"
    "ERR invalid password",
    "Redis refuses the head's user name or password, or wants one and gets none."};

const Rule redis_unreachable{"redis-unreachable", error,
                             "Could not establish connection to Redis\n"
                             "Failed to connect to Redis",
                             "The head cannot reach its Redis, and does not start without it."};

const Rule redis_cleanup_stuck{
    "redis-cleanup-stuck", error,
    "ray.io/gcs-ft-redis-cleanup-finalizer\n"
    "FailedToCreateRedisCleanupJob",
    "A deleted cluster waits for the Job that removes its keys from Redis. That Job cannot be made "
    "in a namespace that is being deleted, and fails when Redis is gone."};

const Rule running_version_differs{
    "running-version-differs", warning, "",
    "The head runs another Ray than `rayVersion` declares. "
    "Probes, the autoscaler and authentication are set up for the declared one."};

const Rule worker_version_mismatch{"worker-version-mismatch", error,
                                   "Version mismatch: The cluster was started with:",
                                   "A worker runs another Ray or Python than its head. It cannot "
                                   "join, and an older one can crash the head."};

const Rule image_builds_differ{"image-builds-differ", warning, "",
                               "Pods name one tag and run different builds of it, since the tag "
                               "was pushed again after some nodes had pulled it."};

const Rule client_server_fork{"client-server-fork", warning,
                              "Starting Ray client server failed\n"
                              "Check failed: next_worker->state == KICKED",
                              "Ray forks a server for each Ray Client session while gRPC's threads "
                              "run, and about one in twenty dies of it. This is no fault of the "
                              "network. `GRPC_ENABLE_FORK_SUPPORT=0` on the head prevents it."};

const Rule dashboard_ipv4_only{"dashboard-ipv4-only", warning, "",
                               "The head has only an IPv6 address, and its dashboard listens on "
                               "`0.0.0.0`, so nothing outside the pod reaches it."};

const Rule pods_outdated{
    "pods-outdated", warning, "",
    "The template has changed since these pods were made. A RayCluster's pods are counted, not "
    "compared, so they run on as they are until they are deleted."};

const Rule pods_orphaned{"pods-orphaned", warning, "",
                         "The pods belong to a worker group that the spec no longer has. KubeRay "
                         "leaves them running, and they can crash Ray's autoscaler."};

const Rule service_without_pods{
    "service-without-pods", error,
    "503 Service Temporarily Unavailable\n"
    "no endpoints available for service",
    "The Service asked about, or one behind the Ingress asked about, selects no pod."};

const Rule no_ray_pods{"no-ray-pods", info, "",
                       "No pod behind the object has Ray's labels or `ray start` in its command, "
                       "so only the checks that hold for any pod were made."};

const Rule not_readable{"not-readable", info, "is forbidden: User",
                        "The doctor could not read some kinds, so faults that only those show are "
                        "missing from its report. It is a warning if that includes pods."};

}  // namespace live::rule

std::span<const Rule* const> live_rules() {
  using namespace live::rule;
  static constexpr std::array all{&operator_not_acting,
                                  &operator_refused,
                                  &suspended,
                                  &asleep,
                                  &deletion_stuck,
                                  &job_failed,
                                  &job_cluster_missing,
                                  &job_waits_for_cluster,
                                  &job_lost_head,
                                  &serve_unhealthy,
                                  &rayservice_not_ready,
                                  &upgrade_lacks_room,
                                  &upgrade_rejected,
                                  &upgrade_paused,
                                  &upgrade_stalled,
                                  &drain_overdue,
                                  &quota_exceeded,
                                  &limit_range_refused,
                                  &creation_refused,
                                  &pods_missing,
                                  &pod_unschedulable,
                                  &pod_gated,
                                  &image_pull_failed,
                                  &pod_config_missing,
                                  &volume_unavailable,
                                  &container_crashed,
                                  &out_of_memory,
                                  &probe_failing,
                                  &pod_evicted,
                                  &node_unreachable,
                                  &pod_stuck_terminating,
                                  &pod_not_ready,
                                  &autoscaler_may_give_up,
                                  &worker_waits_for_head,
                                  &head_service_missing,
                                  &head_service_empty,
                                  &head_not_published,
                                  &head_port_wrong,
                                  &cluster_domain_wrong,
                                  &worker_dns_failed,
                                  &worker_blocked_by_policy,
                                  &worker_tcp_failed,
                                  &worker_tls_mismatch,
                                  &worker_token_refused,
                                  &worker_behind_mesh,
                                  &worker_cannot_join,
                                  &redis_service_missing,
                                  &redis_not_ready,
                                  &redis_password_refused,
                                  &redis_unreachable,
                                  &redis_cleanup_stuck,
                                  &running_version_differs,
                                  &worker_version_mismatch,
                                  &image_builds_differ,
                                  &client_server_fork,
                                  &dashboard_ipv4_only,
                                  &pods_outdated,
                                  &pods_orphaned,
                                  &service_without_pods,
                                  &no_ray_pods,
                                  &not_readable};
  return all;
}

}  // namespace rayway::checks
