#include "ray/scheduler/gang.hpp"

#include <algorithm>

#include "kube/children.hpp"
#include "ray/autoscaler.hpp"
#include "ray/features.hpp"
#include "ray/names.hpp"
#include "ray/template_shape.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

void add(Requests& total, const Requests& part, std::int64_t count = 1) {
  if (count == 0) return;
  for (const auto& [name, amount] : part) total[name] += amount * count;
}

void raise_to(Requests& peak, const Requests& other) {
  for (const auto& [name, amount] : other) {
    if (amount.approximate() > peak[name].approximate()) peak[name] = amount;
  }
}

Requests container_requests(JsonView container) {
  Requests requests;
  for (const std::string_view source : {"requests", "limits"}) {
    for (const auto& [name, amount] : container["resources"][source].members()) {
      requests.emplace(std::string(name), kube::Quantity::read(amount));
    }
  }
  return requests;
}

// With the sidecars that the operator adds.
Gang::Group group_of(const Subject& subject, const Group& group) {
  // A job looks at its cluster even after an edit has made that invalid.
  if (!group.ray_container().present() || find_misshapen(group.spec["template"])) {
    return Gang::Group::of(group.name, group.pod_spec());
  }
  json::object pod;
  pod["spec"] = group.pod_spec().value();
  const PodDraft draft{subject, group, "", pod};
  if (draft.is_head() && subject.spec.autoscales()) {
    add_autoscaler(draft.pod_spec(), subject.cluster, subject.spec, subject.settings);
  }
  add_history_collector(draft);
  add_pod_defaults(draft);
  return Gang::Group::of(group.name, pod["spec"]);
}

}  // namespace

Requests requests_of(JsonView pod_spec) {
  Requests running;
  Requests peak;
  for (const JsonView container : pod_spec["initContainers"].items()) {
    Requests with_it = running;
    add(with_it, container_requests(container));
    raise_to(peak, with_it);
    if (container["restartPolicy"].text() == "Always") running = std::move(with_it);
  }
  for (const JsonView container : pod_spec["containers"].items()) {
    add(running, container_requests(container));
  }
  raise_to(running, peak);
  return running;
}

json::object spell(const Requests& requests) {
  json::object amounts;
  for (const auto& [name, amount] : requests) amounts[name] = amount.text();
  return amounts;
}

Gang::Group Gang::Group::of(std::string_view name, JsonView pod_spec) {
  Group group{.name = std::string(name), .requests = requests_of(pod_spec)};
  for (const std::string_view key : {"nodeSelector", "tolerations", "affinity"}) {
    if (pod_spec[key].present()) group.placement[key] = pod_spec[key].value();
  }
  return group;
}

Gang Gang::of(const Cluster& cluster, const ClusterSpec& spec, const Settings& settings) {
  Gang gang{.kind = clusters,
            .owner = cluster.meta,
            .labels = cluster.labels,
            .annotations = cluster.annotations,
            .job = cluster.owner_kind == jobs.kind ? cluster.owner.name : "",
            .autoscales = spec.autoscales(),
            .groups = {group_of({cluster, spec, settings}, spec.head())}};
  for (const ray::Group& workers : spec.workers()) {
    Group& group = gang.groups.emplace_back(group_of({cluster, spec, settings}, workers));
    group.minimum = std::min(workers.min_replicas * workers.hosts, workers.wanted_pods());
    group.needed = gang.autoscales ? group.minimum : workers.wanted_pods();
  }
  return gang;
}

std::string_view Gang::label(std::string_view key) const {
  const auto found = labels.find(key);
  return found != labels.end() ? std::string_view(found->second) : "";
}

std::int64_t Gang::size() const {
  std::int64_t size = 0;
  for (const Group& group : groups) size += group.needed;
  return size;
}

Requests Gang::requests() const {
  Requests total;
  for (const Group& group : groups) add(total, group.requests, group.needed);
  if (submitter) add(total, submitter->requests);
  return total;
}

json::object Gang::new_child(const kube::Resource& resource, std::string_view name) const {
  base::StringMap own;
  if (kind == clusters) own.emplace(ray::label::cluster, owner.key.name);
  return kube::new_child(kind, owner, resource, name, own);
}

}  // namespace rayway::ray
