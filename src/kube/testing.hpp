#pragma once

#include <string_view>
#include <utility>

#include "base/json.hpp"
#include "base/yaml.hpp"

namespace rayway::kube::testing {

inline json::value yaml(std::string_view text) { return base::parse_yaml(text).value().at(0); }

// A JSON merge patch, as RFC 7386 defines it.
inline json::value merged(json::value target, const json::value& patch) {
  if (!patch.is_object()) return patch;
  json::object& members = target.is_object() ? target.get_object() : target.emplace_object();
  for (const auto& [key, value] : patch.get_object()) {
    if (value.is_null()) {
      members.erase(key);
    } else {
      members[key] = merged(std::move(members[key]), value);
    }
  }
  return target;
}

}  // namespace rayway::kube::testing
