#include "plan/cluster/security.hpp"

#include <algorithm>

#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/caller.hpp"
#include "ray/token_auth.hpp"

namespace rayway::plan::cluster {
namespace {

// A running head goes on reviewing tokens, whatever the spec says by now.
void plan_caller(Pass& pass) {
  const std::string name = ray::caller_name(pass.cluster.meta.key.name);
  if (!ray::delegates_auth(pass.spec) &&
      !std::ranges::contains(pass.census.heads, name, &ray::Pod::token_secret)) {
    return;
  }
  const json::object account = ray::build_caller_account(pass.cluster);
  ensure(pass, kube::service_accounts, account);
  ensure(pass, kube::roles, ray::build_caller_role(pass.cluster));
  ensure(pass, kube::role_bindings, ray::build_caller_binding(pass.cluster));
  // Kubernetes would delete a Secret that came before its account.
  if (ensured_at(pass, child_action(Action::Verb::ensure, kube::service_accounts, name, account))) {
    ensure(pass, kube::secrets, ray::build_caller_secret(pass.cluster));
  }
}

}  // namespace

void plan_security(Pass& pass) {
  plan_caller(pass);
  plan_network_policies(pass);
  plan_certificates(pass);
  plan_route(pass);
}

}  // namespace rayway::plan::cluster
