#include "controller/metrics.hpp"

#include "base/metrics.hpp"

namespace rayway::controller {
namespace {

using base::MetricLabels;
using base::MetricsWriter;
using base::MetricType;

MetricLabels labels_of(const ray::Cluster& cluster, MetricLabels extra = {}) {
  extra.insert(extra.end(), {{"name", cluster.meta.key.name},
                             {"namespace", cluster.meta.key.ns},
                             {"uid", cluster.meta.uid}});
  return extra;
}

void write_condition(MetricsWriter& out, const Caches& caches, std::string_view name,
                     std::string_view type, std::string_view help) {
  out.family(name, MetricType::gauge, help);
  caches.for_each_cluster([&](const ray::Cluster& cluster) {
    const bool holds = cluster.status.conditions.is_true(type);
    out.sample(labels_of(cluster, {{"condition", holds ? "true" : "false"}}), 1);
  });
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

void write_controller(MetricsWriter& out, const ClusterController& clusters) {
  const MetricLabels::value_type controller{"controller", "raycluster"};
  const auto failed = static_cast<double>(clusters.failed_passes());
  out.family("controller_runtime_reconcile_total", MetricType::counter, "Passes, by result.");
  out.sample({controller, {"result", "success"}}, static_cast<double>(clusters.passes()) - failed);
  out.sample({controller, {"result", "error"}}, failed);
  out.family("controller_runtime_reconcile_errors_total", MetricType::counter, "Failed passes.");
  out.sample({controller}, failed);
  out.family("controller_runtime_reconcile_time_seconds", MetricType::histogram,
             "How long a pass takes.");
  out.sample({controller}, clusters.runner().durations());
  out.family("controller_runtime_active_workers", MetricType::gauge, "Passes under way.");
  out.sample({controller}, static_cast<double>(clusters.runner().active()));
  out.family("workqueue_depth", MetricType::gauge, "Objects that wait for a pass.");
  out.sample({controller, {"name", "raycluster"}}, static_cast<double>(clusters.runner().depth()));
}

}  // namespace

std::string render_metrics(const ClusterController& clusters, const client::Api& api,
                           bool leading) {
  MetricsWriter out;
  write_clusters(out, clusters.caches());
  write_controller(out, clusters);
  out.family("leader_election_master_status", MetricType::gauge, "One while this replica acts.");
  out.sample({{"name", ray::lease_name}}, leading ? 1 : 0);
  out.family("rest_client_requests_total", MetricType::counter, "Requests to the API server.");
  const std::string host = api.host();
  for (const auto& [request, count] : api.request_counts()) {
    out.sample({{"code", request.second}, {"host", host}, {"method", request.first}},
               static_cast<double>(count));
  }
  return out.text();
}

}  // namespace rayway::controller
