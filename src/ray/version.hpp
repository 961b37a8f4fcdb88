#pragma once

#include <compare>
#include <optional>
#include <string_view>

namespace rayway::ray {

// A Ray release. Features arrive with minor releases, so the patch level is not kept.
struct Version {
  int major = 0;
  int minor = 0;

  // Takes "2.52.0", "v2.9" and "2.53.0.dev0", but not "nightly".
  static std::optional<Version> parse(std::string_view text);
  auto operator<=>(const Version&) const = default;
};

inline constexpr Version first_with_token_auth{2, 52};
inline constexpr Version first_with_node_health{2, 53};
inline constexpr Version first_with_delegated_auth{2, 55};
inline constexpr Version first_with_group_priority{2, 56};
inline constexpr Version first_with_token_by_default{2, 61};

}  // namespace rayway::ray
