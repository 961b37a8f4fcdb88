#include "ray/schema/model.hpp"

namespace rayway::ray::schema {
namespace {

Type cluster_spec() {
  return {
      .name = "RayClusterSpec",
      .fields = {
          {"headGroupSpec",
           "HeadGroupSpec",
           "The head pod, and how it is reached.",
           {.required = true}},
          {"workerGroupSpecs", "[]WorkerGroupSpec",
           "Groups of identical workers. Removing a group removes its pods."},
          {"rayVersion", "string",
           "The version of Ray in the images. It is not detected. It selects the probes, "
           "and from 2.61 on a token is made unless `authOptions` says otherwise."},
          {"suspend", "boolean",
           "Delete all pods and keep everything else. Set it to false or remove it to resume."},
          {"upgradeStrategy", "ClusterUpgradeStrategy",
           "What an edit of the spec does to running pods."},
          {"enableInTreeAutoscaling", "boolean",
           "Run Ray's autoscaler beside the head, with a Role that can patch only this cluster."},
          {"autoscalerOptions", "AutoscalerOptions",
           "Settings of the autoscaler and its container."},
          {"headServiceAnnotations", "{}string",
           "Annotations for the head Service. They win over those in `headService`."},
          {"authOptions", "AuthOptions", "How callers authenticate to Ray."},
          managed_by_field(),
          {"gcsFaultToleranceOptions", "GcsFaultToleranceOptions",
           "Keep the GCS's state outside the head pod, so that the cluster outlives it."},
          {"networkPolicy", "NetworkPolicyOptions",
           "Isolate the cluster's pods with NetworkPolicies."},
          {"tlsOptions", "TlsOptions", "Encryption between Ray's processes."},
          {"historyServerOptions", "HistoryServerOptions",
           "Export logs and events for Ray's history server."},
      }};
}

// Head and workers describe their pods alike.
std::vector<Field> with_pod_fields(std::vector<Field> fields) {
  fields.insert(fields.end(),
                {
                    {"template",
                     "PodTemplateSpec",
                     "The pod. Its first container runs Ray.",
                     {.required = true}},
                    {"rayStartParams",
                     "{}string",
                     "Flags for `ray start`, without the dashes. Values reach the shell unquoted. "
                     "CPUs, memory and accelerators default to the container's.",
                     // Kueue's webhooks write null where it is left out.
                     {.keywords = R"({"nullable": true})"}},
                    {"resources", "{}string",
                     "The Ray resources of each node, by name. Not together with the start "
                     "parameters `num-cpus`, `num-gpus`, `memory` or `resources`."},
                    {"labels", "{}string", "Ray node labels, which the pod gets too."},
                });
  return fields;
}

Type head_group() {
  return {
      .name = "HeadGroupSpec",
      .fields = with_pod_fields({
          {"serviceType", "string",
           "The type of the head Service. By default it is a headless ClusterIP Service."},
          {"headService", "Service",
           "A Service to base the head Service on. Rayway sets its selector and adds Ray's ports."},
          {"enableIngress", "boolean", "Create an Ingress for the dashboard."},
          {"ingressOptions", "IngressOptions", "Settings of that Ingress."},
      })};
}

Type worker_group() {
  return {.name = "WorkerGroupSpec",
          .fields = with_pod_fields({
              {"groupName",
               "string",
               "Unique within the cluster, and part of the pods' names.",
               {.required = true}},
              {"replicas",
               "int32",
               "How many replicas to run, held within the two bounds. The autoscaler edits it.",
               {.default_json = "0"}},
              {"minReplicas",
               "int32",
               "The lower bound of `replicas`.",
               {.required = true, .default_json = "0"}},
              {"maxReplicas",
               "int32",
               "The upper bound of `replicas`.",
               {.required = true, .default_json = "2147483647"}},
              {"numOfHosts",
               "int32",
               "Pods per replica. The pods of a replica are created and deleted together.",
               {.default_json = "1"}},
              {"scaleStrategy", "ScaleStrategy", "Which workers go when the group shrinks."},
              {"suspend", "boolean", "Delete this group's pods. Not together with autoscaling."},
              {"idleTimeoutSeconds", "int32", "This group's own idle timeout, for autoscaler v2."},
              {"priority",
               "int32",
               "Autoscaler v2 prefers a group with a higher value among those that fit equally. "
               "Needs Ray 2.56.",
               {.default_json = "0"}},
          })};
}

Type scale_strategy() {
  return {.name = "ScaleStrategy",
          .fields = {
              {"workersToDelete", "[]string",
               "Pods to delete; names that are not this cluster's workers are ignored. With "
               "autoscaling, surplus pods go only when named here. Rayway never edits the list."},
          }};
}

Type ingress_options() {
  return {.name = "IngressOptions",
          .fields = {
              {"host", "string", "The host to match. Any host if unset."},
              {"path", "string", "The path to match. `/` if unset."},
              {"pathType",
               "string",
               "How the path is matched. By prefix if unset.",
               {.values = "Exact Prefix ImplementationSpecific"}},
              {"tls", "[]IngressTLS", "The Ingress's certificates."},
          }};
}

Type upgrade_strategy() {
  return {.name = "ClusterUpgradeStrategy",
          .fields = {
              {"type",
               "string",
               "`Recreate` replaces every pod when the spec changes in more than its scale. "
               "Otherwise only new pods see an edit.",
               {.values = "Recreate None"}},
          }};
}

Type autoscaler_options() {
  return {
      .name = "AutoscalerOptions",
      .fields = {
          {"version",
           "string",
           "Which of Ray's autoscalers runs. Ray chooses if unset. `v2` needs pods with "
           "`restartPolicy: Never`.",
           {.values = "v1 v2"}},
          {"idleTimeoutSeconds", "int32",
           "How long a worker may idle before Ray removes it. 60 if unset."},
          {"upscalingMode",
           "string",
           "`Conservative` limits how many workers may be starting at once; the other two do not.",
           {.values = "Default Aggressive Conservative"}},
          {"image", "string", "The container's image. The head's if unset."},
          {"imagePullPolicy", "string", "When to pull that image."},
          {"resources", "ResourceRequirements",
           "Replaces the container's 500m of CPU and 512Mi of memory."},
          {"securityContext", "SecurityContext", "The container's security context."},
          {"command", "[]string", "Replaces the container's command."},
          {"args", "[]string", "Replaces the container's arguments."},
          {"env", "[]EnvVar", "Added to the container's variables."},
          {"envFrom", "[]EnvFromSource", "Added to the container's sources of variables."},
          {"volumeMounts", "[]VolumeMount",
           "Added to the container's mounts. The volumes are the head pod's."},
      }};
}

Type auth_options() {
  return {
      .name = "AuthOptions",
      .fields = {
          {"mode",
           "string",
           "Unless `disabled`, Ray demands a token that all of the cluster's pods share. Needs Ray "
           "2.52.",
           {.values = "disabled token"}},
          {"secretName", "string",
           "A Secret with the token under `auth_token`. If unset, Rayway makes one named after "
           "the cluster."},
          {"enableK8sTokenAuth", "boolean",
           "Have Ray check Kubernetes tokens with the API server. Needs Ray 2.55. Not together "
           "with `secretName`."},
      }};
}

Type fault_tolerance_options() {
  return {.name = "GcsFaultToleranceOptions",
          .fields = {
              {"backend",
               "string",
               "Where the state is kept. In Redis if unset.",
               {.immutable = true, .values = "redis rocksdb"}},
              {"redisAddress", "string", "Redis's host and port."},
              {"redisUsername", "RedisCredential", "The user to log in to Redis as."},
              {"redisPassword", "RedisCredential", "That user's password."},
              {"externalStorageNamespace", "string",
               "Separates this cluster's keys from others in the same Redis. The cluster's UID if "
               "unset."},
              {"storage", "GcsStorage", "The volume for `rocksdb`."},
          }};
}

Type redis_credential() {
  return {.name = "RedisCredential",
          .fields = {
              {"value", "string", "The text itself."},
              {"valueFrom", "EnvVarSource", "Where to read it, such as a Secret."},
          }};
}

Type gcs_storage() {
  return {
      .name = "GcsStorage",
      .fields = {
          {"claimName", "string",
           "An existing PersistentVolumeClaim to use in place of a new one."},
          {"size", "Quantity", "The size of a new claim. 1Gi if unset."},
          {"storageClassName", "string", "The storage class of a new claim."},
          {"accessModes", "[]string", "The access modes of a new claim. ReadWriteOnce if unset."},
          {"subPath", "string", "The folder to use within the volume."},
          {"deletionPolicy",
           "string",
           "Whether a new claim goes with the cluster, as it does if unset.",
           {.values = "DeleteWithCluster Retain"}},
      }};
}

Type network_policy_options() {
  return {
      .name = "NetworkPolicyOptions",
      .fields = {
          {"mode",
           "string",
           "Which directions are closed. Traffic among the cluster's own pods stays open.",
           {.default_json = R"("DenyAll")", .values = "DenyAll DenyAllIngress DenyAllEgress"}},
          {"head", "NetworkRules", "Exceptions for the head."},
          {"worker", "NetworkRules", "Exceptions for workers."},
          {"workerGroups",
           "[]GroupNetworkRules",
           "Exceptions for single groups, in place of those in `worker`.",
           {.keywords =
                R"({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["groupName"]})"}},
      }};
}

Type network_rules() {
  return {.name = "NetworkRules",
          .fields = {
              {"ingressRules", "[]NetworkPolicyIngressRule", "Incoming traffic to allow."},
              {"egressRules", "[]NetworkPolicyEgressRule", "Outgoing traffic to allow."},
          }};
}

Type group_network_rules() {
  Type type{.name = "GroupNetworkRules", .fields = network_rules().fields};
  type.fields.insert(type.fields.begin(),
                     {"groupName", "string", "The worker group.", {.required = true}});
  return type;
}

Type tls_options() {
  return {.name = "TlsOptions",
          .fields = {
              {"enabled", "boolean", "Use mutual TLS, with certificates from cert-manager."},
          }};
}

Type history_server_options() {
  return {
      .name = "HistoryServerOptions",
      .fields = {
          {"collectorOptions", "CollectorOptions", "The container that collects them in each pod."},
      }};
}

Type collector_options() {
  return {.name = "CollectorOptions",
          .fields = {
              {"image", "string", "The collector's image."},
              {"imagePullPolicy", "string", "When to pull that image."},
              {"resources", "ResourceRequirements", "The collector's requests and limits."},
              {"env", "[]EnvVar", "The collector's variables, `STORAGE_BACKEND` among them."},
          }};
}

Type cluster_status() {
  return {
      .name = "RayClusterStatus",
      .fields = {
          conditions_field(
              "`Ready` says whether all pods are ready now, and if not, what the cluster waits for "
              "or which field is invalid. The others are `HeadPodReady`, `RayClusterProvisioned` "
              "(all pods have been ready once), `ReplicaFailure` (a pod could not be created or "
              "deleted), `SpecNotApplied` (part of the spec is not in effect), "
              "`RayClusterSuspending` and `RayClusterSuspended`."),
          {"state", "string",
           "Empty, `ready` or `suspended`. It stays `ready` when pods fail, as Kueue expects; the "
           "`Ready` condition does not."},
          {"stateTransitionTimes", "{}Time", "When each state was last entered."},
          {"reason", "string", "Unused; see the conditions."},
          {"desiredWorkerReplicas", "int32", "Worker pods wanted."},
          {"minWorkerReplicas", "int32", "Worker pods with every group at its lower bound."},
          {"maxWorkerReplicas", "int32", "Worker pods with every group at its upper bound."},
          {"availableWorkerReplicas", "int32", "Worker pods that are running."},
          {"readyWorkerReplicas", "int32", "Worker pods that are ready."},
          {"desiredCPU", "Quantity",
           "CPUs that the templates request, over the head and `replicas`."},
          {"desiredMemory", "Quantity", "The same for memory."},
          {"desiredGPU", "Quantity", "The same for GPUs."},
          {"desiredTPU", "Quantity", "The same for TPUs."},
          {"head", "HeadInfo", "Where the head is."},
          {"endpoints", "{}string",
           "The head Service's ports by name: the node port if there is one, else the target "
           "port."},
          {"observedGeneration", "int64", "The generation of the spec that this status describes."},
          {"lastUpdateTime",
           "Time",
           "When this status last changed. It stands still while pods remain to be made.",
           {.keywords = R"({"nullable": true})"}},
      }};
}

Type head_info() {
  return {.name = "HeadInfo",
          .fields = {
              {"podName", "string", "The head pod's name."},
              {"podIP", "string", "The head pod's address."},
              {"serviceName", "string", "The head Service's name."},
              {"serviceIP", "string",
               "The head Service's address, or the pod's if the Service is headless."},
          }};
}

}  // namespace

Kind cluster_kind() {
  return {
      .name = "RayCluster",
      .description =
          "A Ray cluster: one head pod, groups of worker pods, and the Services that connect them.",
      .columns =
          {
              {.name = "desired workers",
               .path = ".status.desiredWorkerReplicas",
               .type = "integer"},
              {.name = "available workers",
               .path = ".status.availableWorkerReplicas",
               .type = "integer"},
              {.name = "cpus", .path = ".status.desiredCPU"},
              {.name = "memory", .path = ".status.desiredMemory"},
              {.name = "gpus", .path = ".status.desiredGPU"},
              {.name = "tpus", .path = ".status.desiredTPU", .wide = true},
              {.name = "status", .path = ".status.state"},
              {.name = "ready", .path = R"(.status.conditions[?(@.type=="Ready")].status)"},
              age_column,
              {.name = "head pod IP", .path = ".status.head.podIP", .wide = true},
              {.name = "head service IP", .path = ".status.head.serviceIP", .wide = true},
              {.name = "message",
               .path = R"(.status.conditions[?(@.type=="Ready")].message)",
               .wide = true},
          },
      .types = {cluster_spec(), head_group(), ingress_options(), worker_group(), scale_strategy(),
                upgrade_strategy(), autoscaler_options(), auth_options(), fault_tolerance_options(),
                redis_credential(), gcs_storage(), network_policy_options(), network_rules(),
                group_network_rules(), tls_options(), history_server_options(), collector_options(),
                cluster_status(), head_info()}};
}

}  // namespace rayway::ray::schema
