#include "ray/service/clusters.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.hpp"
#include "kube/children.hpp"
#include "ray/change_options.hpp"
#include "ray/names.hpp"
#include "ray/networking.hpp"
#include "ray/owned.hpp"
#include "ray/spec_hash.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

std::string hash_of_first_groups(const ClusterSpec& spec, std::size_t count) {
  json::object tree(JsonView(spec.tree()).members(), json::storage_ptr());
  base::array_at(tree, "workerGroupSpecs").resize(count);
  return spec_hash(ClusterSpec(Cluster{.spec_text = base::to_text(tree)}));
}

// Queues add their own.
bool has_tolerations(const Group& group, const Group& goal) {
  return std::ranges::all_of(
      goal.pod_spec()["tolerations"].items(), [&](const json::value& wanted) {
        return std::ranges::contains(group.pod_spec()["tolerations"].items(), wanted);
      });
}

}  // namespace

Cluster outline_cluster(const Service& service, const ServiceSpec& spec, std::string name) {
  Cluster cluster{.meta = {.key = {service.meta.key.ns, std::move(name)}},
                  .origin_kind = std::string(serve_services.kind),
                  .labels = service.labels,
                  .annotations = service.annotations,
                  .spec_text = base::to_text(spec["rayClusterConfig"].value())};
  // A copy of `public-serve`, say, would keep a door open after the service had closed it.
  std::erase_if(cluster.annotations, [](const auto& item) {
    return item.first.starts_with("rayway.dev/") && item.first != annotation::gateway_tls_secret &&
           item.first != mesh_annotation && item.first != app_protocols_annotation &&
           !is_change_option(item.first);
  });
  return cluster;
}

json::object build_service_cluster(const Service& service, const ServiceSpec& spec,
                                   const std::string& name, bool grows) {
  const Cluster outline = outline_cluster(service, spec, name);
  const ClusterSpec wanted(outline);
  base::StringMap labels = origin_labels(serve_services, service.meta.key.name);
  labels.merge(base::StringMap(service.labels));
  json::object annotations = stamp_for(wanted);
  for (const auto& [key, value] : outline.annotations) annotations.emplace(key, value);

  json::object body = owned_cluster_spec(spec["rayClusterConfig"]);
  if (grows && wanted.autoscales() && !wanted.workers().empty()) {
    for (json::value& group : base::array_at(body, "workerGroupSpecs")) {
      group.as_object()["replicas"] = JsonView(group)["minReplicas"].integer().value_or(0);
    }
  }
  json::object cluster = kube::new_child(serve_services, service.meta, clusters, name, labels);
  base::object_at(cluster, "metadata")["annotations"] = std::move(annotations);
  cluster["spec"] = std::move(body);
  return cluster;
}

json::object stamp_for(const ClusterSpec& spec) {
  return {{annotation::service_hash, spec_hash(spec)},
          {annotation::group_count, std::to_string(spec.workers().size())},
          {annotation::hash_version, spec_hash_version}};
}

bool has_own_stamp(const Cluster& cluster) {
  return cluster.annotation(annotation::hash_version) == spec_hash_version;
}

Fit fit_of(const Cluster& cluster, const ClusterSpec& wanted) {
  const std::string_view hash = cluster.annotation(annotation::service_hash);
  if (hash == spec_hash(wanted)) return Fit::same;
  const auto count = base::parse_number<std::size_t>(cluster.annotation(annotation::group_count));
  const bool appended =
      count && *count < wanted.workers().size() && hash == hash_of_first_groups(wanted, *count);
  return appended ? Fit::lacks_groups : Fit::other;
}

json::object append_groups(const Cluster& cluster, const ClusterSpec& wanted) {
  const ClusterSpec live(cluster);
  const json::value rendered = owned_cluster_spec(wanted.tree());
  json::array groups(live["workerGroupSpecs"].items(), json::storage_ptr());
  for (const JsonView group : JsonView(rendered)["workerGroupSpecs"].items()) {
    const auto old = std::ranges::find(live.workers(), group["groupName"].text(), &Group::name);
    if (old == live.workers().end()) {
      groups.push_back(group.value());
      continue;
    }
    json::object& kept =
        groups.at(static_cast<std::size_t>(old - live.workers().begin())).as_object();
    for (const std::string_view key : {"minReplicas", "maxReplicas", "replicas"}) {
      if (group[key].present() && (key != "replicas" || !wanted.autoscales())) {
        kept[key] = group[key].value();
      }
    }
  }
  return {{"metadata", {{"annotations", stamp_for(wanted)}}},
          {"spec", {{"workerGroupSpecs", std::move(groups)}}}};
}

std::string find_unpassed_field(const Cluster& cluster, const ClusterSpec& wanted) {
  const ClusterSpec live(cluster);
  for (const auto& [goal, group] : std::views::zip(wanted.workers(), live.workers())) {
    const auto field = [&](std::string_view key) {
      return std::format("spec.rayClusterConfig{}.{}", goal.field.substr(4), key);
    };
    if (goal.min_replicas != group.min_replicas) return field("minReplicas");
    if (goal.max_replicas != group.max_replicas) return field("maxReplicas");
    if (goal.suspended != group.suspended) return field("suspend");
    if (goal.replicas != group.replicas && !wanted.autoscales()) return field("replicas");
    if (!has_tolerations(group, goal)) return field("template.spec.tolerations");
  }
  if (has_tolerations(live.head(), wanted.head())) return "";
  return "spec.rayClusterConfig.headGroupSpec.template.spec.tolerations";
}

}  // namespace rayway::ray
