#include "ray/cluster.hpp"

#include "base/text.hpp"
#include "kube/children.hpp"
#include "ray/names.hpp"

namespace rayway::ray {
namespace {

std::string_view value_at(const base::StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? std::string_view(found->second) : "";
}

}  // namespace

Cluster Cluster::read(base::JsonView object) {
  const base::JsonView metadata = object["metadata"];
  Cluster cluster{
      .meta = kube::read_meta(object),
      .generation = metadata["generation"].integer().value_or(0),
      .creation_time = metadata["creationTimestamp"].string(),
      .origin_kind = metadata["labels"][label::origin_kind].string(),
      .deletion_time = base::parse_time(metadata["deletionTimestamp"].text()),
      .labels = metadata["labels"].string_map(),
      .annotations = metadata["annotations"].string_map(),
      .spec_text = base::to_text(object["spec"].value()),
      .status = ClusterStatus::read(object["status"]),
  };
  for (const base::JsonView name : metadata["finalizers"].items()) {
    cluster.finalizers.push_back(name.string());
  }
  const base::JsonView controller = kube::controller_of(object);
  for (const std::string_view kind : {jobs.kind, serve_services.kind}) {
    if (controller["kind"].text() != kind) continue;
    cluster.owner = {cluster.meta.key.ns, controller["name"].string()};
    cluster.owner_kind = kind;
  }
  cluster.spec_text.shrink_to_fit();
  cluster.annotations.erase(std::string(annotation::last_applied));
  return cluster;
}

std::string_view Cluster::annotation(std::string_view key) const {
  return value_at(annotations, key);
}

std::string_view Cluster::label(std::string_view key) const { return value_at(labels, key); }

bool Cluster::is_annotated_true(std::string_view key) const {
  return base::equals_ignoring_case(annotation(key), "true");
}

json::object new_child(const Cluster& cluster, const kube::Resource& resource,
                       std::string_view name, const base::StringMap& labels) {
  return kube::new_child(clusters, cluster.meta, resource, name, labels);
}

base::StringMap common_labels(const Cluster& cluster) {
  return {{std::string(label::cluster), cluster.meta.key.name},
          {std::string(label::app_name), "kuberay"},
          {std::string(label::created_by), "kuberay-operator"}};
}

}  // namespace rayway::ray
