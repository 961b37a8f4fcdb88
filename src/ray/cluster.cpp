#include "ray/cluster.hpp"

#include "base/text.hpp"
#include "ray/names.hpp"

namespace rayway::ray {
namespace {

std::string find_scheduler_label(base::JsonView labels) {
  for (const auto& [key, value] : labels.members()) {
    for (const std::string_view prefix :
         {"ray.io/gang-scheduling-enabled", "ray.io/priority-class-name", "volcano.sh/",
          "yunikorn.apache.org/", "kai.scheduler/"}) {
      if (key.starts_with(prefix)) return key;
    }
  }
  return "";
}

}  // namespace

Cluster Cluster::read(base::JsonView object) {
  const base::JsonView metadata = object["metadata"];
  Cluster cluster{
      .meta = kube::read_meta(object),
      .generation = metadata["generation"].integer().value_or(0),
      .creation_time = metadata["creationTimestamp"].string(),
      .origin_kind = metadata["labels"][label::origin_kind].string(),
      .scheduler_label = find_scheduler_label(metadata["labels"]),
      .annotations = metadata["annotations"].string_map(),
      .spec_text = base::to_text(object["spec"].value()),
      .status = ClusterStatus::read(object["status"]),
  };
  cluster.spec_text.shrink_to_fit();
  // It repeats the whole object, and must not be copied to children.
  cluster.annotations.erase("kubectl.kubernetes.io/last-applied-configuration");
  return cluster;
}

bool Cluster::is_annotated_true(std::string_view key) const {
  const auto found = annotations.find(key);
  return found != annotations.end() && base::equals_ignoring_case(found->second, "true");
}

json::object new_child(const Cluster& cluster, const kube::Resource& resource,
                       std::string_view name, const base::StringMap& labels) {
  json::array owners;
  owners.push_back(json::object{{"apiVersion", clusters.api_version},
                                {"kind", clusters.kind},
                                {"name", cluster.meta.key.name},
                                {"uid", cluster.meta.uid},
                                {"controller", true},
                                {"blockOwnerDeletion", true}});
  return {{"apiVersion", resource.api_version},
          {"kind", resource.kind},
          {"metadata",
           {{"name", name},
            {"namespace", cluster.meta.key.ns},
            {"labels", base::to_object(labels)},
            {"ownerReferences", std::move(owners)}}}};
}

base::StringMap common_labels(const Cluster& cluster) {
  return {{std::string(label::cluster), cluster.meta.key.name},
          {std::string(label::app_name), "kuberay"},
          {std::string(label::created_by), "kuberay-operator"}};
}

}  // namespace rayway::ray
