#include "controller/metrics.hpp"

#include "base/metrics.hpp"

namespace rayway::controller {
namespace {

using base::MetricLabels;
using base::MetricsWriter;
using base::MetricType;

MetricLabels labels_of(const auto& object, MetricLabels extra = {}) {
  const kube::Meta& meta = object.meta;
  extra.insert(extra.end(),
               {{"name", meta.key.name}, {"namespace", meta.key.ns}, {"uid", meta.uid}});
  return extra;
}

void write_truth(MetricsWriter& out, const auto& object, std::string_view type) {
  const bool holds = object.status.conditions.is_true(type);
  out.sample(labels_of(object, {{"condition", holds ? "true" : "false"}}), 1);
}

void write_condition(MetricsWriter& out, const Caches& caches, std::string_view name,
                     std::string_view type, std::string_view help) {
  out.family(name, MetricType::gauge, help);
  caches.for_each_cluster([&](const ray::Cluster& cluster) { write_truth(out, cluster, type); });
}

void write_clusters(MetricsWriter& out, const Caches& caches) {
  out.family("kuberay_cluster_info", MetricType::gauge, "One for each RayCluster.");
  caches.for_each_cluster([&](const ray::Cluster& cluster) {
    const std::string_view owner = cluster.origin_kind;
    out.sample(labels_of(cluster, {{"owner_kind", owner.empty() ? "None" : owner}}), 1);
  });
  write_condition(out, caches, "kuberay_cluster_condition_provisioned", ray::condition::provisioned,
                  "Whether all pods of a RayCluster have been ready.");
  write_condition(out, caches, "rayway_cluster_condition_ready", ray::condition::ready,
                  "Whether all pods of a RayCluster are ready now.");

  out.family("kuberay_cluster_provisioned_duration_seconds", MetricType::gauge,
             "From a RayCluster's creation until all its pods were ready.");
  caches.for_each_cluster([&](const ray::Cluster& cluster) {
    const kube::Condition* provisioned =
        cluster.status.conditions.find(ray::condition::provisioned);
    if (provisioned == nullptr || provisioned->status != "True") return;
    const auto from = base::parse_time(cluster.creation_time);
    const auto until = base::parse_time(provisioned->last_transition_time);
    if (from && until) {
      out.sample(labels_of(cluster), std::chrono::duration<double>(*until - *from).count());
    }
  });
}

void write_jobs(MetricsWriter& out, const JobController& jobs) {
  out.family("kuberay_job_info", MetricType::gauge, "One for each RayJob.");
  jobs.for_each_job([&](const ray::Job& job) { out.sample(labels_of(job), 1); });
  out.family("kuberay_job_deployment_status", MetricType::gauge, "A RayJob's present state.");
  jobs.for_each_job([&](const ray::Job& job) {
    out.sample(labels_of(job, {{"deployment_status", job.status.phase}}), 1);
  });
  out.family("kuberay_job_execution_duration_seconds", MetricType::gauge,
             "How long the last attempt of a finished RayJob took.");
  jobs.for_each_job([&](const ray::Job& job) {
    const ray::JobStatus& status = job.status;
    const auto from = base::parse_time(status.start_time);
    const auto until = base::parse_time(status.end_time);
    if (!status.is_finished() || !from || !until) return;
    const std::string retries =
        std::to_string(status.failed - (status.phase == ray::phase::failed ? 1 : 0));
    out.sample(labels_of(job, {{"job_deployment_status", status.phase}, {"retry_count", retries}}),
               std::chrono::duration<double>(*until - *from).count());
  });
}

void write_services(MetricsWriter& out, const ServiceController& services) {
  out.family("kuberay_service_info", MetricType::gauge, "One for each RayService.");
  services.for_each_service(
      [&](const ray::Service& service) { out.sample(labels_of(service), 1); });
  const auto write = [&](std::string_view name, std::string_view type, std::string_view help) {
    out.family(name, MetricType::gauge, help);
    services.for_each_service(
        [&](const ray::Service& service) { write_truth(out, service, type); });
  };
  write("kuberay_service_condition_ready", ray::condition::ready,
        "Whether a RayService has endpoints.");
  write("kuberay_service_condition_upgrade_in_progress", ray::condition::upgrading,
        "Whether a RayService has a pending cluster beside its active one.");
  write("rayway_service_condition_upgrade_rejected", ray::condition::upgrade_rejected,
        "Whether the last upgrade of a RayService was given up.");
}

void write_runners(MetricsWriter& out, Runners runners) {
  const auto write = [&](std::string_view name, MetricType type, std::string_view help, auto add) {
    out.family(name, type, help);
    for (const auto& [kind, runner] : runners)
      add(*runner, MetricLabels::value_type{"controller", kind});
  };
  write("controller_runtime_reconcile_total", MetricType::counter, "Passes, by result.",
        [&](const Runner& runner, const auto& kind) {
          out.sample({kind, {"result", "success"}}, static_cast<double>(runner.good_passes()));
          out.sample({kind, {"result", "error"}}, static_cast<double>(runner.failed_passes()));
        });
  write("controller_runtime_reconcile_errors_total", MetricType::counter, "Failed passes.",
        [&](const Runner& runner, const auto& kind) {
          out.sample({kind}, static_cast<double>(runner.failed_passes()));
        });
  write("controller_runtime_reconcile_time_seconds", MetricType::histogram,
        "How long a pass takes.",
        [&](const Runner& runner, const auto& kind) { out.sample({kind}, runner.durations()); });
  write("controller_runtime_active_workers", MetricType::gauge, "Passes under way.",
        [&](const Runner& runner, const auto& kind) {
          out.sample({kind}, static_cast<double>(runner.active()));
        });
  write("workqueue_depth", MetricType::gauge, "Objects that wait for a pass.",
        [&](const Runner& runner, const auto& kind) {
          out.sample({kind, {"name", kind.second}}, static_cast<double>(runner.depth()));
        });
}

}  // namespace

std::string render_metrics(const Caches& caches, const JobController& jobs,
                           const ServiceController& services, Runners runners,
                           const client::Api& api, Standing standing) {
  MetricsWriter out;
  if (standing.per_object) {
    write_clusters(out, caches);
    write_jobs(out, jobs);
    write_services(out, services);
  }
  write_runners(out, runners);
  out.family("leader_election_master_status", MetricType::gauge, "One while this replica acts.");
  out.sample({{"name", ray::lease_name}}, standing.leading ? 1 : 0);
  out.family("rayway_blocked_by_kuberay", MetricType::gauge,
             "One while a KubeRay that could act on the same objects runs.");
  out.sample({}, standing.blocked ? 1 : 0);
  out.family("rest_client_requests_total", MetricType::counter, "Requests to the API server.");
  const std::string host = api.host();
  for (const auto& [request, count] : api.request_counts()) {
    out.sample({{"code", request.second}, {"host", host}, {"method", request.first}},
               static_cast<double>(count));
  }
  return out.text();
}

}  // namespace rayway::controller
