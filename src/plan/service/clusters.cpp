#include "ray/service/clusters.hpp"

#include <algorithm>
#include <format>

#include "base/encoding.hpp"
#include "kube/children.hpp"
#include "plan/service/policies.hpp"
#include "ray/names.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::plan::service {
namespace {

using ray::Fit;

// A cluster that is yet to be made will be made for the present spec.
Fit fit(const Pass& pass, const ray::ServeClusterStatus& side) {
  const ray::Cluster* const cluster = pass.cluster_of(side);
  return cluster != nullptr ? ray::fit_of(*cluster, pass.wanted) : Fit::same;
}

bool replaces_clusters(const Pass& pass) {
  return pass.spec.strategy(pass.settings) != ray::Strategy::none;
}

// Its name is taken until it is gone.
bool is_terminating(const Pass& pass, const std::string& name) {
  return std::ranges::any_of(pass.clusters, [&](const ray::Cluster* cluster) {
    return cluster->meta.key.name == name && cluster->meta.terminating;
  });
}

void forget_lost_clusters(Pass& pass) {
  ray::ServiceStatus& status = pass.status;
  if (pass.cluster_of(status.active) == nullptr) {
    status.active =
        status.pending.traffic > 0 ? std::exchange(status.pending, {}) : ray::ServeClusterStatus();
    status.active.capacity = status.active.traffic = status.pending.capacity = 100;
    // With nothing to go back to, the spec is all there is.
    status.conditions.remove(ray::condition::upgrade_rejected);
  }
  if (status.pending.traffic == 0 && is_terminating(pass, status.pending.name)) status.pending = {};
}

bool needs_new_cluster(const Pass& pass) {
  const ray::ServiceStatus& status = pass.status;
  if (pass.is_upgrading()) return false;
  if (status.active.name.empty() && status.pending.name.empty()) return true;
  const bool may_upgrade = !is_rejected(pass) && pass.spec.order() != ray::UpgradeOrder::rollback;
  return replaces_clusters(pass) && may_upgrade &&
         fit(pass, status.active.name.empty() ? status.pending : status.active) == Fit::other;
}

void name_pending_cluster(Pass& pass) {
  const kube::Meta& meta = pass.service.meta;
  const std::string seed = std::format("{}/{}", meta.uid, meta.version);
  pass.status.pending = {
      .name = pass.service.stem() + "-" + kube::name_suffix(base::fingerprint(seed)),
      .capacity = pass.status.active.name.empty() ? 100 : pass.spec.steps().surge};
}

void make_pending_cluster(Pass& pass) {
  const ray::ServeClusterStatus& pending = pass.status.pending;
  const bool grows = pass.is_upgrading() && pass.spec.is_incremental();
  std::string failure =
      pass.add({.resource = ray::clusters,
                .name = pending.name,
                .body = ray::build_service_cluster(pass.service, pass.spec, pending.name, grows)});
  if (!failure.empty()) pass.unapplied.push_back(std::move(failure));
}

void pass_on_edits(Pass& pass, const ray::Cluster& cluster) {
  const std::string& name = cluster.meta.key.name;
  const Fit found = ray::fit_of(cluster, pass.wanted);
  if (found == Fit::lacks_groups) {
    return pass.patch(ray::clusters, cluster.meta, ray::append_groups(cluster, pass.wanted));
  }
  if (found == Fit::other) {
    return pass.unapplied.push_back(std::format(
        "spec.rayClusterConfig: with upgrades off, RayCluster {} stays as it was made; set "
        "upgradeStrategy.type to NewCluster, or delete that cluster",
        name));
  }
  if (const std::string field = ray::find_unpassed_field(cluster, pass.wanted); !field.empty()) {
    pass.unapplied.push_back(std::format(
        "{}: it reaches the next cluster only; to change it now, edit RayCluster {} as well", field,
        name));
  }
  const std::string_view key = ray::annotation::gateway_tls_secret;
  if (const auto secret = pass.service.annotation(key); secret != cluster.annotation(key)) {
    const json::value value = secret.empty() ? json::value() : json::value(secret);
    pass.patch(ray::clusters, cluster.meta, {{"metadata", {{"annotations", {{key, value}}}}}});
  }
}

}  // namespace

bool is_rejected(const Pass& pass) {
  const kube::Condition* const rejection =
      pass.status.conditions.find(ray::condition::upgrade_rejected);
  return rejection != nullptr && rejection->observed_generation == pass.service.generation;
}

bool is_superseded(const Pass& pass) {
  if (!pass.problems.empty() || !pass.is_upgrading()) return false;
  const Fit pending = fit(pass, pass.status.pending);
  const Fit active = fit(pass, pass.status.active);
  return pending == Fit::other || active == Fit::same ||
         (active == Fit::lacks_groups && pass.cluster_of(pass.status.pending) == nullptr);
}

bool follows_spec(const Pass& pass, const ray::ServeClusterStatus& side) {
  if (!pass.problems.empty()) return false;
  const bool fits = fit(pass, side) != Fit::other;
  if (!pass.is_upgrading()) return fits || !replaces_clusters(pass);
  const bool going_back = is_rejected(pass) || is_superseded(pass);
  return &side == &pass.status.active ? going_back && fits : !going_back;
}

void plan_clusters(Pass& pass) {
  ray::ServiceStatus& status = pass.status;
  if (!is_rejected(pass)) status.conditions.remove(ray::condition::upgrade_rejected);
  forget_lost_clusters(pass);
  if (!pass.problems.empty()) return;
  pass.unapplied.append_range(ray::find_idle_labels(
      ray::outline_cluster(pass.service, pass.spec, ""), pass.wanted, pass.settings));
  if (needs_new_cluster(pass)) name_pending_cluster(pass);
  for (const ray::ServeClusterStatus* side : {&status.active, &status.pending}) {
    if (side->name.empty() || !follows_spec(pass, *side)) continue;
    if (const ray::Cluster* const cluster = pass.cluster_of(*side)) {
      pass_on_edits(pass, *cluster);
    } else if (side->traffic == 0) {
      make_pending_cluster(pass);
    }
  }
}

}  // namespace rayway::plan::service
