#include "ray/schema/model.hpp"

namespace rayway::ray::schema {

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all{cluster_kind(), job_kind(), service_kind(), cron_job_kind()};
  return all;
}

const Type* find_type(std::string_view name) {
  for (const Kind& kind : kinds()) {
    for (const Type& type : kind.types) {
      if (type.name == name) return &type;
    }
  }
  return nullptr;
}

Field managed_by_field() {
  return {"managedBy",
          "string",
          "Who reconciles this object. Rayway does when it is unset or `ray.io/kuberay-operator`, "
          "and touches nothing when it is `kueue.x-k8s.io/multikueue`.",
          {.immutable = true,
           .rule = "self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']",
           .rule_message = "use ray.io/kuberay-operator or kueue.x-k8s.io/multikueue"}};
}

Field conditions_field(std::string_view description) {
  return {
      "conditions",
      "[]Condition",
      description,
      {.keywords = R"({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]})"}};
}

}  // namespace rayway::ray::schema
