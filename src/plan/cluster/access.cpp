#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/autoscaler.hpp"
#include "ray/gateway_access.hpp"
#include "ray/head_access.hpp"
#include "ray/token_auth.hpp"

namespace rayway::plan::cluster {
namespace {

// It passes the limit on actions, or a big cluster's gateway would wait for its last worker.
void grant(Pass& pass, const kube::Resource& resource, json::object desired, bool optional) {
  Action action{.verb = Action::Verb::ensure,
                .resource = resource,
                .name = ray::gateway_grant_name(ray::clusters, pass.cluster.meta),
                .body = std::move(desired),
                .noun = resource.kind,
                .subject = "gateway " + std::string(resource.kind),
                .optional = optional};
  const auto last = ensured_at(pass, action);
  const bool failing = pass.failure_of(action.subject) != nullptr;
  if (last && !failing && pass.now < *last + ensure_interval) {
    pass.wake_at(*last + ensure_interval);
  } else if (pass.may_try(action.subject)) {
    pass.plan.actions.push_back(std::move(action));
  }
}

// A running head keeps the token it started with, whatever the spec says by now.
std::set<std::string> secrets_for_gateway(const Pass& pass) {
  const ray::HeadAccess next = ray::HeadAccess::expect(pass.cluster, pass.spec);
  std::set<std::string> secrets{next.token.secret, next.tls_secret,
                                ray::gateway_tls_secret(pass.cluster)};
  for (const ray::Pod* head : pass.census.heads) {
    if (head->meta.controller_uid != pass.cluster.meta.uid) continue;
    secrets.insert({head->token_secret, head->tls_secret});
  }
  secrets.erase("");
  return secrets;
}

}  // namespace

void plan_gateway_grant(Pass& pass) {
  const kube::Key& account = pass.settings.gateway.account;
  if (account.name.empty()) return;
  const std::set<std::string> secrets = secrets_for_gateway(pass);
  grant(pass, kube::roles, ray::build_gateway_role(ray::clusters, pass.cluster.meta, secrets),
        secrets.empty());
  if (secrets.empty()) return;
  grant(pass, kube::role_bindings,
        ray::build_gateway_binding(ray::clusters, pass.cluster.meta, account), false);
}

void plan_access(Pass& pass) {
  if (ray::needs_token_secret(pass.spec)) {
    ensure(pass, kube::secrets, ray::build_token_secret(pass.cluster));
  }
  if (!pass.spec.autoscales()) return;
  if (ray::needs_service_account(pass.spec)) {
    ensure(pass, kube::service_accounts, ray::build_service_account(pass.cluster));
  }
  ensure(pass, kube::roles, ray::build_role(pass.cluster));
  ensure(pass, kube::role_bindings, ray::build_role_binding(pass.cluster, pass.spec));
}

}  // namespace rayway::plan::cluster
