#include "ray/version.hpp"

#include "base/text.hpp"

namespace rayway::ray {

std::optional<Version> Version::parse(std::string_view text) {
  text = base::trim(text);
  if (text.starts_with('v')) text.remove_prefix(1);
  const auto parts = base::split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  if (parts.size() < 2) return std::nullopt;
  const auto major = base::parse_number<int>(parts[0]);
  const auto minor = base::parse_number<int>(parts[1]);
  if (!major || !minor) return std::nullopt;
  return Version{*major, *minor};
}

}  // namespace rayway::ray
