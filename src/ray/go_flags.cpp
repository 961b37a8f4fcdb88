#include "ray/go_flags.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

// These take a value only after "=".
bool is_boolean(std::string_view name) {
  constexpr std::array<std::string_view, 3> others{"forced-cluster-upgrade", "use-kubernetes-proxy",
                                                   "zap-devel"};
  return name.starts_with("enable-") || std::ranges::contains(others, name);
}

}  // namespace

std::optional<bool> parse_go_bool(std::string_view text) {
  const std::string word = base::to_lower(text);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return std::nullopt;
}

base::Result<GateChoices> parse_gates(std::string_view text) {
  GateChoices choices;
  for (const std::string_view assignment : base::split(base::trim(text), ',')) {
    const std::size_t equals = assignment.find('=');
    const std::string_view name = base::trim(assignment.substr(0, equals));
    const std::string_view value = assignment.contains('=') ? assignment.substr(equals + 1) : "";
    const auto on = parse_go_bool(base::trim(value));
    if (!on)
      return base::invalid(std::format("{} is \"{}\": set it to true or false", name, value));
    choices[std::string(name)] = *on;
  }
  return choices;
}

base::StringMap read_go_flags(std::span<const std::string> words) {
  base::StringMap flags;
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::string_view word = words[index];
    if (word.size() < 2 || !word.starts_with('-') || word == "--") {
      if (!word.empty()) flags[""] = word;
      break;
    }
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    const std::string_view name = word.substr(0, word.find('='));
    std::string& value = flags["--" + std::string(name)];
    if (word.contains('=')) {
      value = word.substr(name.size() + 1);
    } else if (is_boolean(name)) {
      value = "true";
    } else if (++index < words.size()) {
      value = words[index];
    }
  }
  return flags;
}

}  // namespace rayway::ray
