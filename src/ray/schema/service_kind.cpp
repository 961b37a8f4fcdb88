#include "ray/schema/model.hpp"

namespace rayway::ray::schema {
namespace {

Type service_spec() {
  return {
      .name = "RayServiceSpec",
      .fields = {
          {"rayClusterConfig",
           "RayClusterSpec",
           "The cluster that runs the applications.",
           {.required = true, .optional_in_v1alpha1 = true}},
          {"serveConfigV2", "string",
           "Serve's configuration, as YAML text. Edits apply to the running cluster."},
          {"upgradeStrategy", "ServiceUpgradeStrategy", "What an edit of `rayClusterConfig` does."},
          {"serveService", "Service", "A Service to base the Serve Service on."},
          {"excludeHeadPodFromServeSvc", "boolean",
           "Send requests only to the proxies on workers."},
          {"rayClusterDeletionDelaySeconds",
           "int32",
           "How long a replaced cluster lives on. 60 if unset. Not negative.",
           {.keywords = R"({"minimum": 0})"}},
          {"suspend", "boolean", "Delete the clusters and what routes to them."},
          managed_by_field(),
          {"serviceUnhealthySecondThreshold", "int32", "Ignored."},
          {"deploymentUnhealthySecondThreshold", "int32", "Ignored."},
      }};
}

Type upgrade_strategy() {
  return {.name = "ServiceUpgradeStrategy",
          .fields = {
              {"type", "string",
               "`NewCluster`, as if unset, switches to a new cluster once that serves. "
               "`NewClusterWithIncrementalUpgrade` moves traffic to it in steps. `None` starts no "
               "new cluster."},
              {"clusterUpgradeOptions", "ClusterUpgradeOptions",
               "The steps of an incremental upgrade."},
          }};
}

Type upgrade_options() {
  return {.name = "ClusterUpgradeOptions",
          .fields = {
              {"gatewayClassName",
               "string",
               "The Gateway API class that splits the traffic.",
               {.required = true}},
              {"stepSizePercent",
               "int32",
               "The share of traffic moved in each step.",
               {.required = true}},
              {"intervalSeconds", "int32", "The pause between two steps.", {.required = true}},
              {"maxSurgePercent",
               "int32",
               "The share of capacity added to the new cluster at a time.",
               {.default_json = "100"}},
          }};
}

Type service_status() {
  return {
      .name = "RayServiceStatus",
      .fields = {
          conditions_field(
              "`Ready`, `UpgradeInProgress`, `RollbackInProgress`, `Suspending` and `Suspended`."),
          {"serviceStatus", "string", "`Running` while the service is ready, else empty."},
          {"numServeEndpoints", "int32", "Ready pods behind the Serve Service."},
          {"activeServiceStatus", "ServeClusterStatus", "The cluster that serves now."},
          {"pendingServiceStatus", "ServeClusterStatus",
           "The cluster that is being prepared to take over."},
          {"observedGeneration", "int64", "The generation of the spec that this status describes."},
          {"lastUpdateTime", "Time", "When this status last changed."},
      }};
}

Type serve_cluster_status() {
  return {.name = "ServeClusterStatus",
          .fields = {
              {"rayClusterName", "string", "The cluster's name."},
              {"rayClusterStatus", "RayClusterStatus", "A copy of its status."},
              {"applicationStatuses", "{}ApplicationStatus", "Its Serve applications, by name."},
              {"targetCapacity", "int32",
               "The percentage of Serve's replicas that it runs, in an incremental upgrade."},
              {"trafficRoutedPercent", "int32",
               "The percentage of traffic that it gets, in an incremental upgrade."},
              {"lastTrafficMigratedTime", "Time", "When that percentage last changed."},
          }};
}

Type application_status() {
  return {.name = "ApplicationStatus",
          .fields = {
              {"status", "string", "Serve's word for the application's state, such as `RUNNING`."},
              {"message", "string", "Serve's explanation."},
              {"serveDeploymentStatuses", "{}DeploymentStatus",
               "The application's deployments, by name."},
          }};
}

Type deployment_status() {
  return {.name = "DeploymentStatus",
          .fields = {
              {"status", "string", "Serve's word for the deployment's state, such as `HEALTHY`."},
              {"message", "string", "Serve's explanation."},
          }};
}

}  // namespace

Kind service_kind() {
  return {
      .name = "RayService",
      .description = "Ray Serve applications, on a cluster that can be replaced without downtime.",
      .columns =
          {
              {.name = "service status", .path = ".status.serviceStatus"},
              {.name = "num serve endpoints", .path = ".status.numServeEndpoints"},
          },
      .types = {service_spec(), upgrade_strategy(), upgrade_options(), service_status(),
                serve_cluster_status(), application_status(), deployment_status()}};
}

}  // namespace rayway::ray::schema
