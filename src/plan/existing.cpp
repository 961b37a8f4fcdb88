#include "plan/existing.hpp"

#include <format>

#include "kube/managed.hpp"
#include "ray/names.hpp"
#include "ray/scheduler/workload_api.hpp"

namespace rayway::plan {
namespace {

bool is_immutable(const kube::Resource& kind) {
  return kind == ray::workloads || kind == ray::workload_pod_groups;
}

}  // namespace

bool is_kept_in_line(const kube::Resource& kind) {
  return kind != kube::pods && kind != kube::secrets && kind != ray::batch_jobs &&
         kind != ray::clusters && kind != ray::jobs && !is_immutable(kind);
}

bool follows_others(const kube::Resource& kind) {
  return kind == kube::role_bindings || kind == ray::workload_pod_groups;
}

bool must_replace(const Action& action, base::JsonView live, const kube::Meta& owner) {
  return is_immutable(action.resource) && kube::controller_of(live)["uid"].text() == owner.uid &&
         (live["metadata"]["deletionTimestamp"].present() ||
          ray::min_count_of(live) != ray::min_count_of(json::value(action.body)));
}

// The pods that name a PodGroup run on without it, and belong to its successor.
std::optional<json::object> release_patch(base::JsonView deleted) {
  const json::array& finalizers = deleted["metadata"]["finalizers"].items();
  json::array kept;
  for (const base::JsonView name : finalizers) {
    if (name.text() != ray::pod_group_protection) kept.push_back(name.value());
  }
  if (kept.size() == finalizers.size()) return std::nullopt;
  json::object patch;
  patch["metadata"] = {{"finalizers", std::move(kept)},
                       {"resourceVersion", deleted["metadata"]["resourceVersion"].text()}};
  return patch;
}

base::Result<std::optional<json::object>> take_over(const Action& action, base::JsonView live,
                                                    const kube::Meta& owner) {
  const base::JsonView controller = kube::controller_of(live);
  if (controller["uid"].text() != owner.uid) {
    const json::value wanted = action.body;
    const std::string_view kind = kube::controller_of(wanted)["kind"].text();
    const std::string noun = kind == ray::clusters.kind ? "cluster" : std::string(kind);
    if (controller["kind"].text() == kind && controller["name"].text() == owner.key.name) {
      return base::invalid(
          std::format("it is left from an earlier {} of this name, and should be deleted shortly; "
                      "if it stays, delete it",
                      noun));
    }
    if (controller["apiVersion"].text().starts_with("ray.io/")) {
      return base::invalid(std::format("it belongs to {} {}; give one of the two another name",
                                       controller["kind"].text(), controller["name"].text()));
    }
    // Users make these ahead, for cloud identities or a known token.
    if (action.verb == Action::Verb::ensure) return std::nullopt;
    return base::invalid(
        std::format("it exists and is not this {0}'s; delete it or rename the {0}", noun));
  }
  if (action.resource == kube::pods) {
    if (live["metadata"]["labels"][ray::label::cluster].text() == owner.key.name)
      return std::nullopt;
    return base::invalid(
        std::format("it exists without the label {}; delete it", ray::label::cluster));
  }
  if (!is_kept_in_line(action.resource)) return std::nullopt;
  return kube::update_patch(action.body, live);
}

bool had_no_effect(const Action& action, base::JsonView reply) {
  const json::value* metadata = action.body.if_contains("metadata");
  // Removing the last finalizer deletes the object, and the reply has the old version.
  const bool deleted = reply["metadata"]["deletionTimestamp"].present() &&
                       reply["metadata"]["finalizers"].items().empty();
  return action.verb == Action::Verb::patch && metadata != nullptr && !deleted &&
         base::JsonView(*metadata)["resourceVersion"].text() ==
             reply["metadata"]["resourceVersion"].text();
}

}  // namespace rayway::plan
