#include "ray/cleanup_job.hpp"

#include <algorithm>
#include <format>

#include "kube/container.hpp"
#include "ray/features.hpp"
#include "ray/gcs_store.hpp"
#include "ray/pod_builder.hpp"
#include "ray/scripts.hpp"
#include "ray/start_command.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view uid_annotation = "rayway.dev/cluster-uid";
constexpr std::size_t max_job_name_size = 63;
// For a Job that the garbage collector does not know of.
constexpr int seconds_kept = 300;

CleanupJob::State read_state(JsonView status) {
  using State = CleanupJob::State;
  if (status["succeeded"].integer() > 0) return State::succeeded;
  if (status["failed"].integer() > 0 ||
      status["conditions"].find("type", "Failed")["status"].text() == "True") {
    return State::failed;
  }
  const bool had_pod =
      status["active"].integer() > 0 || !status["uncountedTerminatedPods"].members().empty();
  return had_pod ? State::started : State::no_pod;
}

// The head's container, for its image, variables and certificates, without what only Ray needs.
json::object build_container(const Cluster& cluster, const ClusterSpec& spec,
                             const Settings& settings) {
  json::object container(spec.head().ray_container().members(), json::storage_ptr());
  for (const std::string_view key :
       {"ports", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "resizePolicy"}) {
    container.erase(key);
  }
  container["resources"] = kube::fixed_resources("200m", "256Mi");
  add_redis_variables(container, cluster, spec);
  kube::default_env(container, "RAY_redis_db_connect_retries", "120");
  kube::default_env(container, "RAY_redis_db_connect_wait_milliseconds", "500");
  kube::append_env(container, "RAYWAY_CLEAN_REDIS", clean_redis_script());
  // A start parameter is shell text.
  const std::string_view password = spec.head().start_param("redis-password").text();
  run_in_shell(container,
               std::format(R"({}{} exec python -c "$RAYWAY_CLEAN_REDIS")",
                           password.empty() ? "" : "REDIS_PASSWORD=", password),
               settings);
  return container;
}

json::object build_template(const Subject& subject, const base::StringMap& labels) {
  const Group& head = subject.spec.head();
  json::object pod{{"metadata",
                    {{"labels", base::to_object(labels)},
                     {"annotations", head.spec["template"]["metadata"]["annotations"].members()}}},
                   {"spec", head.pod_spec().members()}};
  const PodDraft draft{subject, head, "", pod};
  draft.ray_container() = build_container(subject.cluster, subject.spec, subject.settings);
  add_pod_defaults(draft);
  json::object& pod_spec = draft.pod_spec();
  base::array_at(pod_spec, "containers").resize(1);
  pod_spec["restartPolicy"] = "Never";
  // Nobody would lift a gate, and a GPU may be long in coming.
  for (const std::string_view key : {"schedulingGates", "resourceClaims", "resources"}) {
    pod_spec.erase(key);
  }
  return pod;
}

}  // namespace

CleanupJob CleanupJob::read(JsonView object) {
  const JsonView metadata = object["metadata"];
  CleanupJob job{
      .meta = kube::read_meta(object),
      .cluster_uid = metadata["annotations"][uid_annotation].string(),
      .created = base::parse_time(metadata["creationTimestamp"].text()).value_or(base::Time()),
      .state = read_state(object["status"])};
  job.owner = {job.meta.key.ns, metadata["labels"][label::cluster].string()};
  if (job.cluster_uid.empty()) job.cluster_uid = job.meta.controller_uid;
  return job;
}

std::string cleanup_job_name(const Cluster& cluster) {
  std::string name = cluster.meta.key.name + "-redis-cleanup";
  name.erase(0, name.size() - std::min(name.size(), max_job_name_size));
  if (name.front() == '-') name.front() = 'r';
  return name;
}

json::object build_cleanup_job(const Cluster& cluster, const ClusterSpec& spec,
                               const Settings& settings, base::Duration deadline) {
  base::StringMap labels = pod_labels(cluster, spec.head());
  labels.insert_or_assign(std::string(label::node_type), CleanupJob::node_type);
  json::object job = new_child(cluster, batch_jobs, cleanup_job_name(cluster), labels);
  json::object& metadata = base::object_at(job, "metadata");
  base::object_at(metadata, "annotations")[uid_annotation] = cluster.meta.uid;
  // A foreground deletion would end every child at once, this one too.
  if (std::ranges::contains(cluster.finalizers, "foregroundDeletion")) {
    metadata.erase("ownerReferences");
  }

  job["spec"] = {
      {"backoffLimit", 0},
      {"activeDeadlineSeconds", std::chrono::ceil<std::chrono::seconds>(deadline).count()},
      {"ttlSecondsAfterFinished", seconds_kept},
      {"template", build_template({cluster, spec, settings}, labels)}};
  return job;
}

}  // namespace rayway::ray
