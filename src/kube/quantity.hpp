#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rayway::kube {

// A resource amount such as "500m" or "4Gi": exact to a billionth, saturating at 2^63 - 1.
class Quantity {
 public:
  static std::optional<Quantity> parse(std::string_view text);
  // From a string or a bare number. Anything else reads as zero.
  static Quantity read(base::JsonView value);

  [[nodiscard]] bool is_zero() const { return nanos_ == 0; }
  [[nodiscard]] bool is_negative() const { return nanos_ < 0; }
  [[nodiscard]] std::int64_t rounded_up() const;
  [[nodiscard]] double approximate() const;
  // Kubernetes' canonical spelling.
  [[nodiscard]] std::string text() const;

  // A sum is spelled in the notation of its first term that is not zero.
  Quantity& operator+=(const Quantity& other);
  Quantity operator*(std::int64_t factor) const;

 private:
  using Nanos = __int128;
  enum class Notation : std::uint8_t { decimal, binary, exponent };

  Nanos nanos_ = 0;
  Notation notation_ = Notation::decimal;
};

}  // namespace rayway::kube
