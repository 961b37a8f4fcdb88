#include "ray/schema/kubernetes_types.hpp"

namespace rayway::ray::schema {
namespace {

// NOLINTBEGIN(clang-diagnostic-c23-extensions)
constexpr char definitions_text[] = {
#embed "kubernetes_types.json"
};
// NOLINTEND(clang-diagnostic-c23-extensions)

void expand_references(json::object& schema) {
  for (auto& member : schema) {
    if (json::object* child = member.value().if_object()) expand_references(*child);
  }
  if (const json::value* reference = schema.if_contains("$ref")) {
    const json::object target = kubernetes_type(reference->as_string());
    schema.erase("$ref");
    // Keywords beside the reference win.
    schema.insert(target.begin(), target.end());
  }
}

}  // namespace

json::object kubernetes_type(std::string_view name) {
  static const json::value definitions =
      base::parse_json({std::begin(definitions_text), std::end(definitions_text)}).value();
  json::object schema = definitions.at(name).as_object();
  expand_references(schema);
  return schema;
}

}  // namespace rayway::ray::schema
