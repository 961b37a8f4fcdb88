#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/result.hpp"

// Arguments as KubeRay, a Go program, reads them.
namespace rayway::ray {

std::optional<bool> parse_go_bool(std::string_view text);

// A=true,B=false, by name.
using GateChoices = std::map<std::string, bool, std::less<>>;
base::Result<GateChoices> parse_gates(std::string_view text);

// The last value of each flag, under its name with two dashes. Go stops at the first word that is
// no flag; that is under the empty name.
base::StringMap read_go_flags(std::span<const std::string> words);

}  // namespace rayway::ray
