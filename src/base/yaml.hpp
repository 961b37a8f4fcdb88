#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rayway::base {

inline constexpr std::size_t max_yaml_bytes = std::size_t{8} << 20;
// Bounds the memory of the parsed trees, which aliases can make far larger than the text.
inline constexpr std::size_t max_yaml_tree_bytes = std::size_t{128} << 20;

// The documents of a YAML or JSON text, as kubectl reads them; empty ones are left out.
// Errors give a line and a column but never quote the text, which may hold secrets.
Result<std::vector<json::value>> parse_yaml(std::string_view text);

// One document in block style, without a "---" line. Strings must be UTF-8.
std::string to_yaml(const json::value& value);

}  // namespace rayway::base
