#include <algorithm>

#include "plan/cluster/creation.hpp"
#include "plan/cluster/epoch.hpp"
#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {
namespace {

std::string head_name(const Pass& pass) {
  std::string name = ray::head_pod_prefix(pass.cluster.meta.key.name);
  if (pass.settings.fixed_head_name) return name.substr(0, name.size() - 1);
  // Unlike a worker group's name, which cannot hold a slash.
  return name + PodNamer(pass.cluster, "/head").suffix(0);
}

// A create sent by an operator that has since died can land after the head was made again.
// Any other second head is for a person to judge.
void remove_latecomers(Pass& pass) {
  if (pass.census.heads.size() < 2) return;
  const ray::Pod* first = std::ranges::min(pass.census.heads, {}, [](const ray::Pod* head) {
    return std::pair(head->phase != ray::Pod::Phase::running, head->created);
  });
  for (const ray::Pod* head : pass.census.heads) {
    if (head != first && head->stamp == ray::Pod::Stamp::rayway &&
        head->phase == ray::Pod::Phase::pending) {
      pass.remove_pod(*head, "the cluster has a head");
    }
  }
}

}  // namespace

// A job that runs in a sidecar of the head must not start again with a new one.
bool keeps_head_down(const Pass& pass) {
  return pass.cluster.is_annotated_true(ray::annotation::keep_head_down) &&
         pass.cluster.status.conditions.is_true(ray::condition::provisioned);
}

bool needs_head(const Pass& pass) {
  return pass.census.heads.empty() && pass.census.lingering_heads.empty() && !keeps_head_down(pass);
}

void plan_head(Pass& pass) {
  const std::string name = head_name(pass);
  const bool name_is_used = pass.census.names.contains(name);
  if (name_is_used && !pass.settings.fixed_head_name) pass.wants_new_epoch = true;

  remove_latecomers(pass);
  for (const ray::Pod* head : pass.census.heads) {
    if (head->dead && may_replace(pass, *head))
      pass.remove_pod(*head, "it " + head->obstacle.message);
  }
  if (!needs_head(pass) || name_is_used) return;
  PodMaker maker(pass, pass.spec.head());
  if (maker.begin_replica()) maker.make(name);
}

}  // namespace rayway::plan::cluster
