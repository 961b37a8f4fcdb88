#include <algorithm>

#include "plan/cluster/policies.hpp"
#include "ray/spec_hash.hpp"

namespace rayway::plan::cluster {

void plan_recreate(Pass& pass) {
  if (pass.spec["upgradeStrategy"]["type"].text() != "Recreate") return;
  const std::string hash = ray::recreate_hash(pass.spec);
  // Earlier releases stamped this one.
  const std::string former = ray::spec_hash(pass.spec);
  const auto is_outdated = [&](const ray::Pod* pod) {
    return pod->stamp == ray::Pod::Stamp::rayway && pod->spec_hash != hash &&
           pod->spec_hash != former;
  };

  // Another operator's hash says nothing, so its head is taken to match the spec as it is now.
  for (const ray::Pod* head : pass.census.heads) {
    if (head->stamp == ray::Pod::Stamp::rayway) continue;
    pass.annotate_pod(*head, {{ray::annotation::spec_hash, hash},
                              {ray::annotation::hash_version, ray::spec_hash_version}});
  }

  // No new pod could be made.
  if (pass.hold || pass.blocker != nullptr) return;

  // Adopted workers carry no hash and go with their head, so the head must go last.
  const bool head_is_outdated = std::ranges::any_of(pass.census.heads, is_outdated);
  Pods outdated = pass.census.all_workers();
  if (!head_is_outdated) std::erase_if(outdated, std::not_fn(is_outdated));
  if (head_is_outdated && outdated.empty()) outdated = pass.census.heads;

  for (const ray::Pod* pod : outdated) pass.remove_pod(*pod, "the spec changed under Recreate");
  pass.recreating = !outdated.empty();
}

}  // namespace rayway::plan::cluster
