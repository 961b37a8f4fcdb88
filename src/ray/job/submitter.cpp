#include "ray/job/submitter.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <format>

#include "kube/children.hpp"
#include "kube/container.hpp"
#include "ray/caller.hpp"
#include "ray/head_access.hpp"
#include "ray/job/children.hpp"
#include "ray/job/gang.hpp"
#include "ray/network_policies.hpp"
#include "ray/owned.hpp"
#include "ray/scripts.hpp"
#include "ray/start_command.hpp"
#include "ray/token_auth.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view order_folder = "/var/run/rayway-job";

// kubelet expands $(NAME) in a variable's value, and reads $$ as $.
std::string unexpanded(std::string text) {
  boost::replace_all(text, "$", "$$");
  return text;
}

// Kueue sets aside room for exactly this.
json::object default_container(const ClusterSpec& cluster) {
  const base::JsonView head = cluster.head().ray_container();
  json::object container{{"name", submitter_container_name},
                         {"image", head["image"].value()},
                         {"resources",
                          {{"requests", {{"cpu", "500m"}, {"memory", "200Mi"}}},
                           {"limits", {{"cpu", "1"}, {"memory", "1Gi"}}}}}};
  for (const std::string_view key : {"imagePullPolicy", "securityContext"}) {
    if (head[key].present()) container[key] = head[key].value();
  }
  return container;
}

// What lets the head's image be pulled, and the pod be admitted where the head is.
json::object default_template(const ClusterSpec& cluster) {
  json::object pod_spec;
  base::array_at(pod_spec, "containers").emplace_back(default_container(cluster));
  for (const std::string_view key : {"imagePullSecrets", "securityContext"}) {
    const base::JsonView value = cluster.head().pod_spec()[key];
    if (value.present()) pod_spec[key] = value.value();
  }
  return {{"spec", std::move(pod_spec)}};
}

void add_token(json::object& pod_spec, json::object& container, const Cluster& cluster,
               const ClusterSpec& spec) {
  // A submitter's own ServiceAccount need have no right to the cluster.
  if (!delegates_auth(spec)) add_auth(pod_spec, container, cluster, spec);
  lend_token(container, HeadAccess::expect(cluster, spec).token);
}

void run_own_program(json::object& pod_spec, json::object& container, const Job& job,
                     const JobSpec& spec, const Settings& settings) {
  run_in_shell(container, R"(exec python -c "$RAYWAY_SUBMITTER")", settings);
  const std::string_view verdict_file =
      container.contains("terminationMessagePath")
          ? base::JsonView(container["terminationMessagePath"]).text()
          : "/dev/termination-log";
  kube::append_env(container, "RAYWAY_VERDICT_FILE", std::string(verdict_file));
  kube::append_env(container, "RAYWAY_ORDER_FILE", std::format("{}/order", order_folder));
  kube::append_env(container, "RAYWAY_SUBMISSION", submission_variable(spec, job.status.job_id));
  kube::append_env(container, "RAYWAY_SUBMITTER", unexpanded(submit_job_script()));
  kube::default_mount(
      pod_spec, container, order_folder,
      kube::annotation_volume(order_volume_name, "order", annotation::submitter_order));
}

void add_variables(json::object& container, const Job& job, std::string_view dashboard) {
  kube::append_env(container, "PYTHONUNBUFFERED", "1");
  kube::append_env(container, "RAY_DASHBOARD_ADDRESS", dashboard);
  kube::append_env(container, "RAY_JOB_SUBMISSION_ID", unexpanded(job.status.job_id));
}

void add_labels(json::object& pod_template, const base::StringMap& labels) {
  json::object& own = base::object_at(base::object_at(pod_template, "metadata"), "labels");
  for (const auto& [key, value] : labels) own[key] = value;
}

}  // namespace

std::string submission_variable(const JobSpec& spec, std::string_view job_id) {
  return unexpanded(spec.submission(job_id));
}

json::object submitter_template(const JobSpec& spec, const ClusterSpec& cluster) {
  const base::JsonView given = spec["submitterPodTemplate"];
  return given.present() ? given.members() : default_template(cluster);
}

json::object build_submitter_job(const Job& job, const JobSpec& spec, const Cluster& cluster,
                                 const Settings& settings) {
  const ClusterSpec cluster_spec(cluster);
  base::StringMap labels = origin_labels(jobs, job.meta.key.name);
  labels.emplace(label::created_by, "kuberay-operator");

  json::object pod = submitter_template(spec, cluster_spec);
  if (const Scheduler* scheduler = find_scheduler(spec, settings)) {
    scheduler->enrol(gang_of(job, spec, &cluster, settings), {pod, submitter_group_name});
  }
  add_labels(pod, labels);
  add_labels(pod, {{std::string(label::submits_to), cluster.meta.key.name}});
  json::object& pod_spec = base::object_at(pod, "spec");
  pod_spec.emplace("restartPolicy", "Never");
  json::object container = pod_spec["containers"].as_array().front().as_object();
  add_variables(container, job, dashboard_url(cluster, settings));
  add_token(pod_spec, container, cluster, cluster_spec);
  if (!spec.has_own_submitter()) {
    run_own_program(pod_spec, container, job, spec, settings);
    kube::append_env_from_field(container, "RAYWAY_ISTIO_STATUS",
                                "metadata.annotations['sidecar.istio.io/status']");
  }
  pod_spec["containers"].as_array().front() = std::move(container);

  json::object submitter = kube::new_child(jobs, job.meta, batch_jobs, job.stem(), labels);
  base::object_at(base::object_at(submitter, "metadata"), "annotations")[annotation::attempt] =
      job.attempt();
  submitter["spec"] = {{"backoffLimit", spec.submitter_retries()}, {"template", std::move(pod)}};
  return submitter;
}

void add_sidecar_submitter(json::object& head_template, const Job& job, const JobSpec& spec,
                           const Cluster& cluster, const Settings& settings) {
  const ClusterSpec cluster_spec(cluster);
  add_labels(head_template, origin_labels(jobs, job.meta.key.name));
  json::object& pod_spec = base::object_at(head_template, "spec");
  pod_spec["restartPolicy"] = "Never";
  json::object container = default_container(cluster_spec);
  if (settings.restart_sidecar_submitter) container["restartPolicy"] = "OnFailure";
  add_variables(container, job,
                std::format("127.0.0.1:{}", dashboard_port.of(cluster_spec.head())));
  add_token(pod_spec, container, cluster, cluster_spec);
  run_own_program(pod_spec, container, job, spec, settings);
  base::array_at(pod_spec, "containers").emplace_back(std::move(container));
}

}  // namespace rayway::ray
