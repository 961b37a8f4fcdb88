#include "ray/spec_hash.hpp"

#include <format>
#include <map>

#include "base/encoding.hpp"

namespace rayway::ray {
namespace {

// Keys are sorted and empty values dropped, since clients and CRD versions differ in both.
json::value canonical(const json::value& value) {
  if (value.is_array()) {
    json::array items;
    for (const json::value& item : value.get_array()) items.push_back(canonical(item));
    return items.empty() ? json::value() : json::value(std::move(items));
  }
  if (!value.is_object()) return value;
  std::map<std::string_view, json::value> sorted;
  for (const auto& member : value.get_object()) {
    if (json::value kept = canonical(member.value()); !kept.is_null()) {
      sorted.emplace(member.key(), std::move(kept));
    }
  }
  return sorted.empty() ? json::value() : json::value(json::object(sorted.begin(), sorted.end()));
}

// What the autoscaler, Kueue and `kubectl scale`-like edits change on a running cluster.
void blank_group(json::object& group) {
  for (const std::string_view key :
       {"replicas", "minReplicas", "maxReplicas", "scaleStrategy", "suspend"}) {
    group.erase(key);
  }
  if (group["priority"] == 0) group.erase("priority");
  json::object& pod_spec = base::object_at(base::object_at(group, "template"), "spec");
  pod_spec.erase("tolerations");
  pod_spec.erase("schedulingGates");
}

}  // namespace

std::string spec_hash(const ClusterSpec& spec) {
  json::object hashed(base::JsonView(spec.tree()).members(), json::storage_ptr());
  hashed.erase("upgradeStrategy");
  hashed.erase("suspend");
  blank_group(base::object_at(hashed, "headGroupSpec"));
  for (json::value& group : base::array_at(hashed, "workerGroupSpecs")) {
    if (group.is_object()) blank_group(group.get_object());
  }
  return std::format("{:016X}", base::fingerprint(base::to_text(canonical(std::move(hashed)))));
}

}  // namespace rayway::ray
