#include <algorithm>

#include "kube/children.hpp"
#include "kube/finalizers.hpp"
#include "plan/service/policies.hpp"
#include "ray/gateway_access.hpp"
#include "ray/names.hpp"
#include "ray/owned.hpp"

namespace rayway::plan::service {
namespace {

constexpr base::Duration check_interval = std::chrono::minutes(5);

bool has_finalizer(const ray::Service& service, std::string_view name = ray::service_finalizer) {
  return std::ranges::contains(service.finalizers, name);
}

// These kinds are not watched: that would need the right to list every Secret and Role.
void ensure(Pass& pass, const kube::Resource& kind, std::string name, json::object desired) {
  const std::string subject(kind.kind);
  const auto last = pass.plan.memory.ensured.find(subject);
  if (last != pass.plan.memory.ensured.end() && !pass.has_come(last->second + check_interval)) {
    return;
  }
  std::string failure = pass.add({.verb = Action::Verb::ensure,
                                  .resource = kind,
                                  .name = std::move(name),
                                  .body = std::move(desired),
                                  .subject = subject});
  if (!failure.empty()) pass.unapplied.push_back(std::move(failure));
}

void plan_token(Pass& pass) {
  const kube::Resource& kind = ray::serve_services;
  const kube::Meta& meta = pass.service.meta;
  const std::string secret = ray::token_secret_name(pass.service);
  ensure(
      pass, kube::secrets, secret,
      kube::new_child(kind, meta, kube::secrets, secret, ray::origin_labels(kind, meta.key.name)));
  const kube::Key& account = pass.settings.gateway.account;
  if (account.name.empty()) return;
  const std::string grant = ray::gateway_grant_name(kind, meta);
  ensure(pass, kube::roles, grant, ray::build_gateway_role(kind, meta, {secret}));
  ensure(pass, kube::role_bindings, grant, ray::build_gateway_binding(kind, meta, account));
}

}  // namespace

void plan_metadata(Pass& pass) {
  const ray::Service& service = pass.service;
  plan_token(pass);
  json::object annotations = ray::url_annotation_patch({ray::Role::service, service.meta.key},
                                                       service.annotations, pass.settings.gateway);
  const std::string secret = ray::token_secret_name(service);
  if (service.annotation(ray::annotation::token_secret) != secret) {
    annotations[ray::annotation::token_secret] = secret;
  }
  // Left in place, it would also undo the next upgrade.
  if (pass.spec.order() == ray::UpgradeOrder::rollback &&
      (!pass.is_upgrading() || is_rejected(pass))) {
    annotations[ray::annotation::upgrade] = nullptr;
  }
  if (annotations.empty() && has_finalizer(service)) return;
  json::array finalizers = kube::with_finalizer(service.finalizers, ray::service_finalizer);
  pass.patch(ray::serve_services, service.meta,
             {{"metadata",
               {{"annotations", std::move(annotations)}, {"finalizers", std::move(finalizers)}}}});
}

void plan_removal(Pass& pass) {
  if (!has_finalizer(pass.service)) return;
  // `kubectl delete --cascade=orphan` keeps the clusters; the garbage collector disowns them.
  if (has_finalizer(pass.service, "orphan")) return;
  for (const ray::Cluster* cluster : pass.clusters) pass.remove(ray::clusters, cluster->meta);
  if (!pass.clusters.empty()) return;
  pass.patch(ray::serve_services, pass.service.meta,
             {{"metadata",
               {{"finalizers",
                 kube::without_finalizer(pass.service.finalizers, ray::service_finalizer)}}}});
}

}  // namespace rayway::plan::service
