#include "plan/cluster/suspension.hpp"

#include <algorithm>
#include <utility>

#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

bool has_begun_suspension(const Pass& pass) {
  return pass.cluster.status.conditions.is_true(ray::condition::suspending);
}

bool is_as_good_as_empty(const Pass& pass) {
  const auto is_overdue_worker = [&](const ray::Pod* pod) {
    return pod->type != ray::NodeType::head && pod->deletion_deadline.value_or(pass.now) < pass.now;
  };
  return std::cmp_equal(std::ranges::count_if(pass.census.terminating, is_overdue_worker),
                        pass.census.size());
}

// Once begun it completes, even if `suspend` is taken back: Kueue may have changed the templates.
Suspension find_suspension(const Pass& pass) {
  const bool wanted = pass.spec["suspend"].is_true() || is_asleep(pass);
  if (!wanted && !has_begun_suspension(pass)) return Suspension::none;
  if (is_asleep(pass) && is_as_good_as_empty(pass)) return Suspension::complete;
  return pass.census.size() > 0 ? Suspension::under_way : Suspension::complete;
}

// No pod goes until the status holds the decision.
void plan_suspension(Pass& pass) {
  if (!has_begun_suspension(pass)) return;
  const std::string why = is_asleep(pass) ? "the cluster is asleep" : "the cluster is suspended";
  for (const Pods& pods : {pass.census.heads, pass.census.all_workers()}) {
    for (const ray::Pod* pod : pods) pass.remove_pod(*pod, why);
  }
}

}  // namespace rayway::plan::cluster
