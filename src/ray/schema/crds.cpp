#include "ray/schema/crds.hpp"

#include <cstdint>

#include "base/text.hpp"
#include "ray/schema/kubernetes_types.hpp"
#include "ray/schema/model.hpp"

namespace rayway::ray {
namespace {

using schema::Constraints;
using schema::Field;
using schema::Kind;

// v1alpha1 has v1's fields, so that no conversion is needed and an old client's update loses
// nothing. It has no descriptions and no pod schemas, for which one annotation has no room.
enum class Version : std::uint8_t { v1, v1alpha1 };

json::object type_schema(std::string_view type, Version version);

void add_rule(json::object& result, std::string_view rule, std::string_view message) {
  base::array_at(result, "x-kubernetes-validations")
      .push_back(json::object{{"rule", rule}, {"message", message}});
}

json::object field_schema(const Field& field, Version version) {
  json::object result = type_schema(field.type, version);
  const Constraints& constraints = field.constraints;
  if (version == Version::v1) result["description"] = field.description;
  if (!constraints.default_json.empty()) {
    result["default"] = base::parse_json(constraints.default_json).value();
  }
  for (const std::string_view value : base::split(constraints.values, ' ')) {
    base::array_at(result, "enum").emplace_back(value);
  }
  if (!constraints.keywords.empty()) {
    const json::value keywords = base::parse_json(constraints.keywords).value();
    result.insert(keywords.as_object().begin(), keywords.as_object().end());
  }
  if (constraints.immutable) {
    add_rule(result, "self == oldSelf", std::string(field.name) + " is immutable");
  }
  if (!constraints.rule.empty()) add_rule(result, constraints.rule, constraints.rule_message);
  return result;
}

json::object object_schema(const schema::Type& type, Version version) {
  json::object result{{"type", "object"}};
  for (const Field& field : type.fields) {
    base::object_at(result, "properties")[field.name] = field_schema(field, version);
    const bool excused = version == Version::v1alpha1 && field.constraints.optional_in_v1alpha1;
    if (field.constraints.required && !excused) {
      base::array_at(result, "required").emplace_back(field.name);
    }
  }
  return result;
}

json::object type_schema(std::string_view type, Version version) {
  if (type.starts_with(schema::list_prefix)) {
    type.remove_prefix(schema::list_prefix.size());
    return {{"type", "array"}, {"items", type_schema(type, version)}};
  }
  if (type.starts_with(schema::map_prefix)) {
    type.remove_prefix(schema::map_prefix.size());
    return {{"type", "object"}, {"additionalProperties", type_schema(type, version)}};
  }
  if (type == "string" || type == "boolean" || type == "number") return {{"type", type}};
  if (type == "int32" || type == "int64") return {{"type", "integer"}, {"format", type}};
  if (const schema::Type* own = schema::find_type(type)) return object_schema(*own, version);
  if (type == "PodTemplateSpec" && version == Version::v1alpha1) {
    return {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  }
  return schema::kubernetes_type(type);
}

json::object root_schema(const Kind& kind, Version version) {
  const std::string name(kind.name);
  json::object properties;
  properties["apiVersion"] = type_schema("string", version);
  properties["kind"] = type_schema("string", version);
  properties["metadata"] = json::object{{"type", "object"}};
  properties["spec"] = field_schema({"spec", name + "Spec", "What you ask for."}, version);
  properties["status"] =
      field_schema({"status", name + "Status", "What the operator last saw."}, version);
  return {
      {"description", kind.description}, {"type", "object"}, {"properties", std::move(properties)}};
}

json::array printer_columns(const Kind& kind) {
  json::array columns;
  for (const schema::Column& column : kind.columns) {
    json::object entry{{"name", column.name}, {"type", column.type}, {"jsonPath", column.path}};
    if (column.wide) entry["priority"] = 1;
    columns.emplace_back(std::move(entry));
  }
  return columns;
}

json::object served_version(const Kind& kind, Version version) {
  const bool current = version == Version::v1;
  json::object result{
      {"name", current ? "v1" : "v1alpha1"}, {"served", true}, {"storage", current}};
  if (!current) {
    result["deprecated"] = true;
    result["deprecationWarning"] = "ray.io/v1alpha1 " + std::string(kind.name) +
                                   " is deprecated; change apiVersion to ray.io/v1";
  }
  base::object_at(result, "subresources")["status"].emplace_object();
  result["additionalPrinterColumns"] = printer_columns(kind);
  base::object_at(result, "schema")["openAPIV3Schema"] = root_schema(kind, version);
  return result;
}

json::object definition(const Kind& kind) {
  const std::string singular = base::to_lower(kind.name);
  json::object names{{"kind", kind.name},
                     {"listKind", std::string(kind.name) + "List"},
                     {"singular", singular},
                     {"plural", singular + "s"}};
  base::array_at(names, "categories").emplace_back("all");

  json::object spec{{"group", "ray.io"}, {"scope", "Namespaced"}, {"names", std::move(names)}};
  json::array& versions = base::array_at(spec, "versions");
  versions.emplace_back(served_version(kind, Version::v1));
  if (kind.has_v1alpha1) versions.emplace_back(served_version(kind, Version::v1alpha1));

  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", json::object{{"name", singular + "s.ray.io"}}},
          {"spec", std::move(spec)}};
}

}  // namespace

json::array custom_resource_definitions() {
  json::array definitions;
  for (const Kind& kind : schema::kinds()) definitions.emplace_back(definition(kind));
  return definitions;
}

}  // namespace rayway::ray
