#include <algorithm>

#include "plan/cluster/policies.hpp"
#include "ray/autoscaler.hpp"
#include "ray/token_auth.hpp"

// These kinds are not watched: that would need the right to list every Secret and Role. They
// are read when the spec changes them, when a pod is stuck without one, and now and then.
namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

constexpr base::Duration usual_interval = 5min;
constexpr base::Duration suspicious_interval = 5s;

bool may_be_missing(const Pass& pass) {
  const auto lacks_secret = [](const auto& pod) {
    return pod->obstacle.reason == "CreateContainerConfigError";
  };
  const bool head_is_due = needs_head(pass) && !pass.spec["suspend"].is_true();
  return head_is_due || std::ranges::any_of(pass.observed.pods, lacks_secret);
}

void ensure(Pass& pass, const kube::Resource& resource, json::object desired) {
  Action action{.verb = Action::Verb::ensure,
                .resource = resource,
                .name = ray::short_name(pass.cluster.meta.key.name),
                .body = std::move(desired),
                .noun = resource.kind,
                .subject = std::string(resource.kind)};
  const auto known = pass.plan.memory.ensured.find(action.subject);
  if (known == pass.plan.memory.ensured.end() || known->second.fingerprint != fingerprint(action)) {
    pass.add_prerequisite(std::move(action));
    return;
  }
  const bool suspicious = may_be_missing(pass);
  const base::Time due = known->second.at + (suspicious ? suspicious_interval : usual_interval);
  if (pass.now < due) {
    pass.wake_at(due);
  } else if (suspicious) {
    pass.add_prerequisite(std::move(action));
  } else {
    pass.add(std::move(action));
  }
}

}  // namespace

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
