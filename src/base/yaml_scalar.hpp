#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rayway::base {

// What an unquoted scalar means to kubectl: YAML 1.1 with Go's integer literals, and without
// timestamps or base 60. The result may be a number that JSON cannot hold, such as infinity.
json::value resolve_plain_scalar(std::string_view text);

}  // namespace rayway::base
