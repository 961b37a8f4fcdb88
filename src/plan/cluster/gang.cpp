#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::plan::cluster {

void plan_gang(Pass& pass) {
  pass.unapplied.append_range(ray::find_idle_labels(pass.cluster, pass.spec, pass.settings));
  const ray::Scheduler* const scheduler = ray::find_scheduler(pass.settings);
  if (scheduler == nullptr) return;
  ray::Gang gang = ray::Gang::of(pass.cluster, pass.spec, pass.settings);
  if (find_suspension(pass) == Suspension::complete) gang.groups.clear();
  for (ray::GangObject& object : scheduler->objects(gang)) {
    ensure(pass, object.resource, std::move(object.body));
  }
}

}  // namespace rayway::plan::cluster
