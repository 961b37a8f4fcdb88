#pragma once

#include <string_view>
#include <vector>

// The `ray.io` API as tables, from which both the CRDs and the reference page are made.
namespace rayway::ray::schema {

struct Constraints {
  bool required = false;
  bool optional_in_v1alpha1 = false;
  bool immutable = false;
  std::string_view default_json;
  std::string_view values;    // An enum, separated by spaces.
  std::string_view keywords;  // Further schema keywords, as a JSON object.
  std::string_view rule;      // CEL that must hold, and what to say when it does not.
  std::string_view rule_message;
};

struct Field {
  Field(std::string_view field_name, std::string_view field_type, std::string_view text,
        Constraints field_constraints = {})
      : name(field_name), type(field_type), description(text), constraints(field_constraints) {}

  std::string_view name;
  // string, boolean, number, int32, int64, a Type of these tables or one in
  // kubernetes_types.json. The prefix "[]" makes a list of it, and "{}" a map to it.
  std::string_view type;
  std::string_view description;
  Constraints constraints;
};

inline constexpr std::string_view list_prefix = "[]";
inline constexpr std::string_view map_prefix = "{}";

struct Type {
  std::string_view name;
  std::vector<Field> fields;
};

struct Column {
  std::string_view name;
  std::string_view path;
  std::string_view type = "string";
  bool wide = false;  // Shown only by `kubectl get -o wide`.
};

// Its spec and status are the types NAME + "Spec" and NAME + "Status".
struct Kind {
  std::string_view name;
  std::string_view description;
  bool has_v1alpha1 = true;
  std::vector<Column> columns;
  std::vector<Type> types;
};

Kind cluster_kind();
Kind job_kind();
Kind service_kind();
Kind cron_job_kind();

const std::vector<Kind>& kinds();
// Null unless one of the kinds defines it.
const Type* find_type(std::string_view name);

// What several kinds share.
Field managed_by_field();
Field conditions_field(std::string_view description);
inline constexpr Column age_column{
    .name = "age", .path = ".metadata.creationTimestamp", .type = "date"};

}  // namespace rayway::ray::schema
