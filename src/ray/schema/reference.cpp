#include "base/text.hpp"
#include "ray/schema/crds.hpp"
#include "ray/schema/model.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view introduction = R"(# API reference

<!-- Printed by `rayway crds --reference` from the tables in src/ray/schema. -->

Rayway serves KubeRay 1.7's API, `ray.io/v1`. `rayway crds | kubectl apply -f -` installs it, also
over KubeRay's CRDs, and `kubectl explain raycluster.spec` shows the descriptions below. Types
without a link are Kubernetes' own. The deprecated `v1alpha1` of RayCluster, RayJob and RayService
has the same fields, but its pod templates are not checked.
)";

std::string code(std::string_view text) { return "`" + std::string(text) + "`"; }

std::string type_text(std::string_view type) {
  if (type.starts_with(schema::list_prefix)) {
    return "list of " + type_text(type.substr(schema::list_prefix.size()));
  }
  if (type.starts_with(schema::map_prefix)) {
    return "map of " + type_text(type.substr(schema::map_prefix.size()));
  }
  if (schema::find_type(type) == nullptr) return std::string(type);
  return "[" + std::string(type) + "](#" + base::to_lower(type) + ")";
}

std::string meaning(const schema::Field& field) {
  const schema::Constraints& constraints = field.constraints;
  std::string text(field.description);
  std::vector<std::string> values;
  for (const std::string_view value : base::split(constraints.values, ' ')) {
    values.push_back(code(value));
  }
  if (!values.empty()) text += " Values: " + base::join(values, ", ") + ".";
  // The API server fills in a default before it looks for required fields.
  if (!constraints.default_json.empty()) {
    text += " Default: " + code(base::trim(constraints.default_json, "\"")) + ".";
  } else if (constraints.required) {
    text += " Required.";
  }
  if (constraints.immutable) text += " Cannot be changed.";
  return text;
}

std::string type_section(const schema::Type& type) {
  std::string text = "\n### " + std::string(type.name) + "\n\n";
  text += "| Field | Type | Meaning |\n|---|---|---|\n";
  for (const schema::Field& field : type.fields) {
    text += "| " + base::join({code(field.name), type_text(field.type), meaning(field)}, " | ") +
            " |\n";
  }
  return text;
}

}  // namespace

std::string api_reference() {
  std::string page(introduction);
  for (const schema::Kind& kind : schema::kinds()) {
    const std::string name(kind.name);
    page += "\n## " + name + "\n\n" + std::string(kind.description) + "\n";
    page += "Its `spec` is a " + type_text(name + "Spec") + " and its `status` a " +
            type_text(name + "Status") + ".\n";
    for (const schema::Type& type : kind.types) page += type_section(type);
  }
  return page;
}

}  // namespace rayway::ray
