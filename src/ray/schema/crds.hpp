#pragma once

#include <string>

#include "base/json.hpp"

namespace rayway::ray {

// One for each of the four kinds. Each is small enough for a client-side `kubectl apply`.
json::array custom_resource_definitions();

// The same fields as a Markdown page: docs/api.md.
std::string api_reference();

}  // namespace rayway::ray
