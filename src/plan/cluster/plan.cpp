#include "plan/cluster/plan.hpp"

#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {
namespace {

void plan_pods(Pass& pass) {
  plan_recreate(pass);
  if (pass.recreating) return;
  plan_head(pass);
  plan_joining(pass);
  plan_workers(pass);
}

}  // namespace

Plan plan(const ray::Cluster& cluster, const ray::Settings& settings, const Observed& observed,
          base::Time now) {
  Pass pass(cluster, settings, observed, now);
  if (pass.spec.is_managed_elsewhere()) return {};
  if (cluster.meta.terminating) {
    // The garbage collector removes the rest.
    plan_deletion(pass);
    return std::move(pass.plan);
  }

  if (const auto problems = ray::validate(cluster, pass.spec, settings); !problems.empty()) {
    plan_refusal(pass, problems);
    return std::move(pass.plan);
  }

  if (plan_finalizer(pass)) return std::move(pass.plan);
  plan_sleep(pass);
  const Suspension suspension = find_suspension(pass);
  plan_networking(pass);
  plan_access(pass);
  plan_storage(pass);
  plan_security(pass);
  plan_gang(pass);
  if (suspension == Suspension::none) plan_pods(pass);
  if (suspension == Suspension::under_way) plan_suspension(pass);
  plan_change(pass);
  plan_gateway_grant(pass);
  note_url_failure(pass);
  pass.drop_obsolete_failures();
  plan_status(pass, suspension);
  plan_urls(pass);
  return std::move(pass.plan);
}

}  // namespace rayway::plan::cluster
