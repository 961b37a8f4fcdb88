#include "ray/schema/model.hpp"

namespace rayway::ray::schema {
namespace {

constexpr std::string_view deletion_policies = "DeleteCluster DeleteWorkers DeleteSelf DeleteNone";

Type job_spec() {
  return {
      .name = "RayJobSpec",
      .fields = {
          {"entrypoint", "string", "The shell command that starts the job."},
          {"runtimeEnvYAML", "string", "Ray's runtime environment, as YAML text."},
          {"metadata", "{}string", "Handed to Ray with the job."},
          {"jobId", "string", "The submission id. Generated if unset."},
          {"entrypointNumCpus", "number", "CPUs to reserve for the entrypoint."},
          {"entrypointNumGpus", "number", "GPUs to reserve for the entrypoint."},
          {"entrypointResources", "string", "Other Ray resources to reserve for it, as JSON text."},
          {"rayClusterSpec", "RayClusterSpec", "A cluster to create for this job."},
          {"clusterSelector", "{}string",
           "An existing cluster to use instead, named under the key `ray.io/cluster`."},
          {"submissionMode",
           "string",
           "Who submits the job: a Kubernetes Job (`K8sJobMode`), the operator (`HTTPMode`), a "
           "container in the head pod (`SidecarMode`) or you (`InteractiveMode`).",
           {.default_json = R"("K8sJobMode")"}},
          {"submitterPodTemplate", "PodTemplateSpec", "The pod of the submitting Job."},
          {"submitterConfig", "SubmitterConfig", "Settings of the submitting Job."},
          {"backoffLimit",
           "int32",
           "How often to retry a failed job, each time on a new cluster.",
           {.default_json = "0"}},
          {"activeDeadlineSeconds", "int32",
           "Fail the job if it has not ended this long after `status.startTime`."},
          {"preRunningDeadlineSeconds",
           "int32",
           "Fail the job if it is not `Running` this long after `status.startTime`. At least 1.",
           {.keywords = R"({"minimum": 1})"}},
          {"suspend", "boolean", "Delete the cluster. On resuming, the job starts over."},
          {"shutdownAfterJobFinishes", "boolean", "Delete the cluster when the job ends."},
          {"ttlSecondsAfterFinished",
           "int32",
           "How long to wait before doing so.",
           {.default_json = "0"}},
          {"deletionStrategy",
           "DeletionStrategy",
           "What to delete when the job ends: either `deletionRules`, or both `onSuccess` and "
           "`onFailure`.",
           {.rule = "has(self.deletionRules) ? !has(self.onSuccess) && !has(self.onFailure) : "
                    "has(self.onSuccess) && has(self.onFailure)",
            .rule_message = "set either deletionRules, or both onSuccess and onFailure"}},
          managed_by_field(),
      }};
}

Type submitter_config() {
  return {.name = "SubmitterConfig",
          .fields = {
              {"backoffLimit", "int32", "How often to retry the submitter. 2 if unset."},
          }};
}

Type deletion_strategy() {
  return {.name = "DeletionStrategy",
          .fields = {
              {"deletionRules",
               "[]DeletionRule",
               "One or more rules. Of those that are due, the one that deletes most applies.",
               {.keywords = R"({"minItems": 1})"}},
              {"onSuccess", "DeletionPolicy", "Applies when the job has succeeded."},
              {"onFailure", "DeletionPolicy", "Applies when the job has failed."},
          }};
}

Type deletion_policy() {
  return {.name = "DeletionPolicy",
          .fields = {
              {"policy", "string", "What to delete.", {.values = deletion_policies}},
          }};
}

Type deletion_rule() {
  return {
      .name = "DeletionRule",
      .fields = {
          {"policy", "string", "What to delete.", {.required = true, .values = deletion_policies}},
          {"condition",
           "DeletionCondition",
           "When to delete it. Names exactly one of the two statuses.",
           {.required = true,
            .rule = "has(self.jobStatus) != has(self.jobDeploymentStatus)",
            .rule_message = "set exactly one of jobStatus and jobDeploymentStatus"}},
      }};
}

Type deletion_condition() {
  return {.name = "DeletionCondition",
          .fields = {
              {"jobStatus",
               "string",
               "The `status.jobStatus` to wait for.",
               {.values = "SUCCEEDED FAILED"}},
              {"jobDeploymentStatus",
               "string",
               "The `status.jobDeploymentStatus` to wait for.",
               {.values = "Failed"}},
              {"ttlSeconds",
               "int32",
               "How long after the job's end the rule is due. Not negative.",
               {.default_json = "0", .keywords = R"({"minimum": 0})"}},
          }};
}

Type job_status() {
  return {
      .name = "RayJobStatus",
      .fields = {
          {"jobDeploymentStatus", "string",
           "The operator's view: `Initializing`, `Waiting`, `Running`, `Complete`, `Failed`, "
           "`Retrying`, `Suspending`, `Suspended` or `ValidationFailed`."},
          {"jobStatus", "string",
           "Ray's view: `PENDING`, `RUNNING`, `SUCCEEDED`, `FAILED` or `STOPPED`."},
          {"reason", "string", "Why the job failed, in one word."},
          {"message", "string", "The job's state, for people to read."},
          {"jobId", "string", "The submission id of this attempt."},
          {"rayClusterName", "string", "The cluster of this attempt."},
          {"rayClusterStatus", "RayClusterStatus", "A copy of that cluster's status."},
          {"dashboardURL", "string", "The host and port of that cluster's dashboard."},
          {"startTime", "Time", "When this attempt began."},
          {"endTime", "Time", "When the job became `Complete` or `Failed`."},
          {"rayJobInfo", "RayJobInfo", "The times that Ray reports."},
          {"succeeded", "int32", "Attempts that succeeded.", {.default_json = "0"}},
          {"failed", "int32", "Attempts that failed.", {.default_json = "0"}},
          {"jobStatusCheckFailureStartTime", "Time",
           "Since when the dashboard has not answered about the job."},
          {"observedGeneration", "int64", "The generation of the spec that this status describes."},
      }};
}

Type job_info() {
  return {.name = "RayJobInfo",
          .fields = {
              {"startTime", "Time", "When Ray started the job."},
              {"endTime", "Time", "When Ray saw it end."},
          }};
}

Type cron_job_spec() {
  return {.name = "RayCronJobSpec",
          .fields = {
              {"schedule",
               "string",
               "Five cron fields, or a word such as `@hourly`.",
               {.required = true}},
              {"timeZone",
               "string",
               "The schedule's time zone, such as `Europe/Paris`. The operator's if unset.",
               {.keywords = R"({"minLength": 1})"}},
              {"suspend", "boolean", "Create no further jobs."},
              {"jobTemplate", "RayJobSpec", "The spec of each job.", {.required = true}},
          }};
}

Type cron_job_status() {
  return {.name = "RayCronJobStatus",
          .fields = {
              {"lastScheduleTime", "Time", "When a job was last due."},
          }};
}

}  // namespace

Kind job_kind() {
  return {.name = "RayJob",
          .description = "One run of a program on Ray, on a cluster of its own or an existing one.",
          .columns =
              {
                  {.name = "job status", .path = ".status.jobStatus"},
                  {.name = "deployment status", .path = ".status.jobDeploymentStatus"},
                  {.name = "ray cluster name", .path = ".status.rayClusterName"},
                  {.name = "start time", .path = ".status.startTime"},
                  {.name = "end time", .path = ".status.endTime"},
                  age_column,
              },
          .types = {job_spec(), submitter_config(), deletion_strategy(), deletion_policy(),
                    deletion_rule(), deletion_condition(), job_status(), job_info()}};
}

Kind cron_job_kind() {
  return {.name = "RayCronJob",
          .description = "RayJobs created on a schedule.",
          .has_v1alpha1 = false,
          .columns =
              {
                  {.name = "schedule", .path = ".spec.schedule"},
                  {.name = "timezone", .path = ".spec.timeZone"},
                  {.name = "last schedule", .path = ".status.lastScheduleTime", .type = "date"},
                  age_column,
                  {.name = "suspend", .path = ".spec.suspend", .type = "boolean"},
              },
          .types = {cron_job_spec(), cron_job_status()}};
}

}  // namespace rayway::ray::schema
