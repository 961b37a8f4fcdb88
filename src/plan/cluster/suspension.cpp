#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {
namespace {

bool has_begun(const Pass& pass) {
  return pass.cluster.status.conditions.is_true(ray::condition::suspending);
}

}  // namespace

// Once begun it completes, even if `suspend` is taken back: Kueue may have changed the templates.
Suspension find_suspension(const Pass& pass) {
  if (!pass.spec["suspend"].is_true() && !has_begun(pass)) return Suspension::none;
  return pass.census.size() > 0 ? Suspension::under_way : Suspension::complete;
}

// No pod goes until the status holds the decision.
void plan_suspension(Pass& pass) {
  if (!has_begun(pass)) return;
  for (const Pods& pods : {pass.census.heads, pass.census.all_workers()}) {
    for (const ray::Pod* pod : pods) pass.remove_pod(*pod, "the cluster is suspended");
  }
}

}  // namespace rayway::plan::cluster
