#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/json.hpp"

// A merge patch replaces the whole list, so one that holds these must name the object's version.
namespace rayway::kube {

inline json::array without_finalizer(std::span<const std::string> names, std::string_view name) {
  json::array others;
  for (const std::string& other : names) {
    if (other != name) others.emplace_back(other);
  }
  return others;
}

inline json::array with_finalizer(std::span<const std::string> names, std::string_view name) {
  json::array all = without_finalizer(names, name);
  all.emplace_back(name);
  return all;
}

}  // namespace rayway::kube
