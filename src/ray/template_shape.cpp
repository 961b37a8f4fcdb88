#include "ray/template_shape.hpp"

#include <algorithm>
#include <format>

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view list_of_mappings = "a list of mappings";

bool is_list_of(JsonView list, json::kind kind) {
  return !list.present() ||
         (list.value().is_array() &&
          std::ranges::all_of(list.items(), [&](const auto& item) { return item.kind() == kind; }));
}

bool is_string_map(JsonView map) {
  return !map.present() ||
         (map.value().is_object() && std::ranges::all_of(map.members(), [](const auto& member) {
            return member.value().is_string() || member.value().is_null();
          }));
}

std::optional<Misshapen> in_container(JsonView container) {
  for (const char* key : {"env", "envFrom", "ports", "volumeMounts"}) {
    if (!is_list_of(container[key], json::kind::object)) return Misshapen{key, list_of_mappings};
  }
  for (const char* key : {"command", "args"}) {
    if (!is_list_of(container[key], json::kind::string)) return Misshapen{key, "a list of strings"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Misshapen> find_misshapen(JsonView pod_template) {
  for (const std::string_view key : {"labels", "annotations"}) {
    if (!is_string_map(pod_template["metadata"][key])) {
      return Misshapen{std::format("metadata.{}", key), "a mapping of strings"};
    }
  }
  for (const std::string_view key : {"containers", "initContainers", "volumes"}) {
    const JsonView list = pod_template["spec"][key];
    if (!is_list_of(list, json::kind::object)) {
      return Misshapen{std::format("spec.{}", key), list_of_mappings};
    }
    for (std::size_t i = 0; i < list.items().size(); ++i) {
      if (const auto part = in_container(list.at(i))) {
        return Misshapen{std::format("spec.{}[{}].{}", key, i, part->path), part->expected};
      }
    }
  }
  return std::nullopt;
}

}  // namespace rayway::ray
