#include <algorithm>

#include "plan/cluster/children.hpp"
#include "plan/cluster/security.hpp"
#include "ray/network_policies.hpp"

// No pod is made before its NetworkPolicy, and no policy goes before its pods.
namespace rayway::plan::cluster {
namespace {

using State = Listing<ray::Child>::State;

std::string keep(Pass& pass, const ray::Group& group) {
  const Refs<ray::Child>& live = pass.observed.network_policies.items;
  std::string name = ray::network_policy_name(pass.cluster, group.type, group.name);
  json::object desired = ray::build_network_policy(pass.cluster, pass.spec, group, pass.settings);
  if (std::ranges::any_of(live, [&](const auto& policy) {
        return policy->meta.key.name == name && belongs_to(policy->meta, pass.cluster);
      })) {
    plan_optional(pass, ray::network_policies, live, name, std::move(desired));
  } else {
    pass.add_prerequisite(
        child_action(Action::Verb::create, ray::network_policies, name, std::move(desired)));
  }
  return name;
}

std::set<std::string> keep_all(Pass& pass) {
  std::set<std::string> names{keep(pass, pass.spec.head())};
  for (const ray::Group& group : pass.spec.workers()) names.insert(keep(pass, group));
  for (const Pods& pods : {pass.census.all_workers(), pass.census.terminating}) {
    for (const ray::Pod* pod : pods) {
      names.insert(ray::network_policy_name(pass.cluster, pod->type, pod->group));
    }
  }
  return names;
}

}  // namespace

void plan_network_policies(Pass& pass) {
  const Listing<ray::Child>& listing = pass.observed.network_policies;
  const bool wanted = pass.spec["networkPolicy"].present();
  if (listing.state != State::listed) {
    if (!wanted) return;
    const bool pending = listing.state == State::pending;
    pass.hold = {"WaitingForNetworkPolicies", pending ? "the operator is listing NetworkPolicies"
                                                      : "spec.networkPolicy: " + listing.error};
    if (!pending) pass.unapplied.push_back(pass.hold->message);
    return;
  }
  const std::set<std::string> kept = wanted ? keep_all(pass) : std::set<std::string>();
  for (const auto& policy : listing.items) {
    if (kept.contains(policy->meta.key.name)) continue;
    plan_optional(pass, ray::network_policies, listing.items, policy->meta.key.name, std::nullopt);
  }
}

}  // namespace rayway::plan::cluster
