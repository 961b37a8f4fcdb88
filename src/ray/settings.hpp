#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "kube/meta.hpp"

namespace rayway::ray {

// Each is empty when off.
struct GatewaySettings {
  // SCHEME://HOST[:PORT].
  std::string url;
  // With the URL's port, if that has one.
  std::string domain;
  kube::Key account;
};

// What KubeRay's environment toggles and feature gates decide, for every cluster alike.
struct Settings {
  std::string cluster_domain = "cluster.local";
  bool inject_init_container = true;
  bool inject_probes = true;
  bool head_cluster_ip = false;
  bool delete_unnamed_surplus = false;
  bool login_shell = false;
  bool fixed_head_name = false;
  bool index_workers = true;
  bool allow_deletion_policies = true;
  bool run_cron_jobs = true;
  bool restart_sidecar_submitter = false;
  bool delete_finished_jobs = false;
  bool replace_service_clusters = true;
  bool upgrade_incrementally = true;
  bool allow_network_policies = true;
  bool allow_mutual_tls = true;
  bool allow_embedded_storage = true;
  bool allow_history_collector = true;
  bool use_workload_api = false;
  bool clean_redis = true;
  bool ingress_on_openshift = false;
  // The first address of each pod is an IPv6 one.
  bool ipv6 = false;
  // Heads are asked through the API server.
  bool use_api_proxy = false;
  // As --batch-scheduler names it; empty for none.
  std::string batch_scheduler;
  // Where the operator's pods run.
  std::string operator_namespace;
  // The configuration file's additions to every pod, as a JSON object; empty for none.
  std::string pod_defaults;
  // How long a job that Ray has finished waits for its submitter.
  std::chrono::seconds submitter_grace{300};
  // How long a job's dashboard may stay silent.
  std::chrono::seconds job_silence_limit{300};
  GatewaySettings gateway;
};

using Environment = std::function<std::optional<std::string>(const std::string& name)>;

// `resolv_conf` is the operator's own: in a pod, its search list gives the cluster's domain.
base::Result<Settings> read_settings(const Environment& environment, std::string_view feature_gates,
                                     std::string_view resolv_conf);

}  // namespace rayway::ray
