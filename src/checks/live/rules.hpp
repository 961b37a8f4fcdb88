#pragma once

#include "checks/finding.hpp"

namespace rayway::checks::live::rule {

// Ray's objects.
extern const Rule operator_not_acting;
extern const Rule operator_refused;
extern const Rule suspended;
extern const Rule asleep;
extern const Rule deletion_stuck;
extern const Rule job_failed;
extern const Rule job_cluster_missing;
extern const Rule job_waits_for_cluster;
extern const Rule job_lost_head;
extern const Rule serve_unhealthy;
extern const Rule rayservice_not_ready;
extern const Rule upgrade_lacks_room;
extern const Rule upgrade_rejected;
extern const Rule upgrade_paused;
extern const Rule upgrade_stalled;
extern const Rule drain_overdue;

// Making pods.
extern const Rule quota_exceeded;
extern const Rule limit_range_refused;
extern const Rule creation_refused;
extern const Rule pods_missing;

// Pods.
extern const Rule pod_unschedulable;
extern const Rule pod_gated;
extern const Rule image_pull_failed;
extern const Rule pod_config_missing;
extern const Rule volume_unavailable;
extern const Rule container_crashed;
extern const Rule out_of_memory;
extern const Rule probe_failing;
extern const Rule pod_evicted;
extern const Rule node_unreachable;
extern const Rule pod_stuck_terminating;
extern const Rule pod_not_ready;
extern const Rule autoscaler_may_give_up;

// From a worker to its head.
extern const Rule worker_waits_for_head;
extern const Rule head_service_missing;
extern const Rule head_service_empty;
extern const Rule head_not_published;
extern const Rule head_port_wrong;
extern const Rule cluster_domain_wrong;
extern const Rule worker_dns_failed;
extern const Rule worker_blocked_by_policy;
extern const Rule worker_tcp_failed;
extern const Rule worker_tls_mismatch;
extern const Rule worker_token_refused;
extern const Rule worker_behind_mesh;
extern const Rule worker_cannot_join;

// Redis.
extern const Rule redis_service_missing;
extern const Rule redis_not_ready;
extern const Rule redis_password_refused;
extern const Rule redis_unreachable;
extern const Rule redis_cleanup_stuck;

// What really runs.
extern const Rule running_version_differs;
extern const Rule worker_version_mismatch;
extern const Rule image_builds_differ;
extern const Rule client_server_fork;
extern const Rule dashboard_ipv4_only;
extern const Rule pods_outdated;
extern const Rule pods_orphaned;

// The examination itself.
extern const Rule service_without_pods;
extern const Rule no_ray_pods;
extern const Rule not_readable;

}  // namespace rayway::checks::live::rule
