#include "base/yaml_scalar.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <limits>

#include "base/text.hpp"

namespace rayway::base {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, text);
}

std::optional<std::uint64_t> read_unsigned(std::string_view digits) {
  const std::string prefix = to_lower(digits.substr(0, 2));
  int radix = digits.starts_with('0') ? 8 : 10;
  if (prefix == "0x") radix = 16;
  if (prefix == "0b") radix = 2;
  if (is_one_of(prefix, {"0x", "0b", "0o"})) digits.remove_prefix(2);

  std::uint64_t number = 0;
  const char* const end = std::to_address(digits.end());
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, number, radix);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::optional<json::value> read_number(std::string text) {
  std::erase(text, '_');
  const bool negative = text.starts_with('-');
  const bool has_sign = negative || text.starts_with('+');
  const std::string_view digits = std::string_view(text).substr(has_sign ? 1 : 0);
  // from_chars would also take a second sign, "inf" and "nan".
  if (digits.find_first_of("0123456789.") != 0) return std::nullopt;

  if (const auto magnitude = read_unsigned(digits)) {
    constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
    if (*magnitude <= largest + (negative ? 1 : 0)) {
      return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
    }
    if (!has_sign) return *magnitude;
  }
  if (const auto real = parse_number<double>(digits)) return negative ? -*real : *real;
  return std::nullopt;
}

}  // namespace

json::value resolve_plain_scalar(std::string_view text) {
  using Real = std::numeric_limits<double>;
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"})) {
    return true;
  }
  if (is_one_of(text,
                {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"})) {
    return false;
  }
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return Real::quiet_NaN();
  if (is_one_of(text, {".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"})) return Real::infinity();
  if (is_one_of(text, {"-.inf", "-.Inf", "-.INF"})) return -Real::infinity();
  if (std::string_view("+-.0123456789").contains(text.front()) && !text.starts_with("._")) {
    if (auto number = read_number(std::string(text))) return *number;
  }
  return json::value(text);
}

}  // namespace rayway::base
