#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rayway::ray::schema {

// The schema of a type in kubernetes_types.json, which tools/generate_kubernetes_types.py writes,
// with its references expanded. Throws for any other name: that is a mistake in the tables.
json::object kubernetes_type(std::string_view name);

}  // namespace rayway::ray::schema
