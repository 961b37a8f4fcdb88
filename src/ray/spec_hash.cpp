#include "ray/spec_hash.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "base/encoding.hpp"
#include "kube/quantity.hpp"

namespace rayway::ray {
namespace {

// Fields for which false or 0 means the same as absent, and which typed clients therefore omit.
constexpr auto omitted_when_zero = std::to_array<std::string_view>(
    {"readOnly", "hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty", "hostPort",
     "nodePort", "targetPort", "publishNotReadyAddresses", "initialDelaySeconds", "timeoutSeconds",
     "periodSeconds", "successThreshold", "failureThreshold", "priority", "divisor"});

bool is_amount(std::string_view parent, std::string_view key) {
  return parent == "requests" || parent == "limits" || parent == "overhead" || key == "sizeLimit" ||
         key == "divisor";
}

// Clients and CRD versions differ in key order, empty values and the spelling of amounts. Reading
// a cluster and writing it back must not restart it.
json::value canonical(const json::value& value, std::string_view key = "") {
  if (value.is_array()) {
    json::array items;
    for (const json::value& item : value.get_array()) items.push_back(canonical(item));
    return items.empty() ? json::value() : json::value(std::move(items));
  }
  if (!value.is_object()) return value;
  std::map<std::string_view, json::value> sorted;
  for (const auto& [field, member] : value.get_object()) {
    const std::string_view name = field;
    json::value kept = is_amount(key, name)
                           ? json::value(kube::Quantity::read(member).approximate())
                           : canonical(member, name);
    const base::JsonView view = kept;
    const bool zero = view.boolean() == false || view.integer() == 0;
    if (kept.is_null() || kept == "" || (zero && std::ranges::contains(omitted_when_zero, name))) {
      continue;
    }
    sorted.emplace(name, std::move(kept));
  }
  return sorted.empty() ? json::value() : json::value(json::object(sorted.begin(), sorted.end()));
}

// What the autoscaler, Kueue and scaling change on a running cluster.
void blank_group(json::object& group) {
  for (const std::string_view key :
       {"replicas", "minReplicas", "maxReplicas", "scaleStrategy", "suspend"}) {
    group.erase(key);
  }
  json::object& pod_spec = base::object_at(base::object_at(group, "template"), "spec");
  pod_spec.erase("tolerations");
  pod_spec.erase("schedulingGates");
}

std::string digest(json::object fields) {
  return std::format("{:016X}", base::fingerprint(base::to_text(canonical(std::move(fields)))));
}

void copy_fields(json::object& into, base::JsonView from,
                 std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) into[key] = from[key].value();
}

// Kueue writes these into the templates of a running cluster when it admits more workers.
void blank_admission(json::object& pod_template) {
  base::object_at(pod_template, "spec").erase("schedulingGates");
  for (const std::string_view key : {"labels", "annotations"}) {
    json::object& map = base::object_at(base::object_at(pod_template, "metadata"), key);
    for (auto* member = map.begin(); member != map.end();) {
      member = member->key().starts_with("kueue.x-k8s.io/") ? map.erase(member) : std::next(member);
    }
  }
}

std::string hash_of(const ClusterSpec& spec, bool without_admission) {
  const auto blank = [&](json::object& group) {
    blank_group(group);
    if (without_admission) blank_admission(base::object_at(group, "template"));
  };
  json::object hashed(base::JsonView(spec.tree()).members(), json::storage_ptr());
  hashed.erase("upgradeStrategy");
  hashed.erase("suspend");
  blank(base::object_at(hashed, "headGroupSpec"));
  for (json::value& group : base::array_at(hashed, "workerGroupSpecs")) {
    if (group.is_object()) blank(group.get_object());
  }
  return digest(std::move(hashed));
}

}  // namespace

std::string spec_hash(const ClusterSpec& spec) { return hash_of(spec, false); }

std::string recreate_hash(const ClusterSpec& spec) { return hash_of(spec, true); }

// Two parts: what a worker must have in common with its head, and the rest.
std::string group_hash(const ClusterSpec& spec, const Group& group) {
  json::object shared;
  copy_fields(shared, spec.tree(), {"authOptions", "tlsOptions"});
  shared["port"] = gcs_port.of(spec.head());

  json::object own;
  copy_fields(own, group.spec, {"template", "rayStartParams", "resources", "labels"});
  blank_admission(base::object_at(own, "template"));
  copy_fields(own, spec.tree(), {"historyServerOptions"});
  if (group.type == NodeType::head) copy_fields(own, spec.tree(), {"gcsFaultToleranceOptions"});
  if (group.type == NodeType::head && spec.autoscales()) {
    own["autoscales"] = true;
    // The autoscaler reads its other options as it runs.
    copy_fields(base::object_at(own, "autoscalerOptions"), spec["autoscalerOptions"],
                {"image", "imagePullPolicy", "resources", "securityContext", "command", "args",
                 "env", "envFrom", "volumeMounts", "version"});
  }
  return std::format("{}{}-{}", group_hash_prefix, digest(std::move(shared)),
                     digest(std::move(own)));
}

}  // namespace rayway::ray
