#include "plan/existing.hpp"

#include <format>

#include "kube/managed.hpp"
#include "ray/names.hpp"

namespace rayway::plan {

base::Result<std::optional<json::object>> take_over(const Action& action, base::JsonView live,
                                                    const kube::Meta& owner) {
  const base::JsonView controller = kube::controller_of(live);
  if (controller["uid"].text() != owner.uid) {
    if (controller["kind"].text() == ray::clusters.kind) {
      return base::invalid(
          controller["name"].text() == owner.key.name
              ? "it is left from an earlier cluster of this name, and should be deleted shortly"
              : std::format("it belongs to RayCluster {}; give one of the two another name",
                            controller["name"].text()));
    }
    // Users make these ahead, for cloud identities or a known token.
    if (action.verb == Action::Verb::ensure) return std::nullopt;
    return base::invalid("it exists and is not this cluster's; delete it or rename the cluster");
  }
  if (action.resource == kube::pods) {
    if (live["metadata"]["labels"][ray::label::cluster].text() == owner.key.name)
      return std::nullopt;
    return base::invalid(
        std::format("it exists without the label {}; delete it", ray::label::cluster));
  }
  if (action.resource == kube::secrets) return std::nullopt;
  return kube::update_patch(action.body, live);
}

bool had_no_effect(const Action& action, base::JsonView reply) {
  const json::value* metadata = action.body.if_contains("metadata");
  return action.verb == Action::Verb::patch && metadata != nullptr &&
         base::JsonView(*metadata)["resourceVersion"].text() ==
             reply["metadata"]["resourceVersion"].text();
}

}  // namespace rayway::plan
