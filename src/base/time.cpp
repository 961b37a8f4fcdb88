#include "base/time.hpp"

#include <algorithm>
#include <format>
#include <sstream>

#include "base/text.hpp"

namespace rayway::base {

std::string format_time(Time time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::seconds>(time));
}

std::string format_micro_time(Time time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::microseconds>(time));
}

std::optional<Time> parse_time(std::string_view text) {
  if (text.empty()) return std::nullopt;
  // The fraction is read apart: nanoseconds in 64 bits span only the years 1678 to 2262.
  const auto dot = std::min(text.find('.'), text.size());
  const auto zone = std::min(text.find_first_not_of("0123456789", dot + 1), text.size());
  std::istringstream stream(std::format("{}{}", text.substr(0, dot), text.substr(zone)));
  std::chrono::sys_seconds time;
  std::chrono::from_stream(stream, text.ends_with('Z') ? "%FT%TZ" : "%FT%T%Ez", time);
  if (stream.fail() || stream.peek() != EOF) return std::nullopt;
  if (dot == text.size()) return time;
  const std::string_view fraction = text.substr(dot + 1, zone - dot - 1);
  return time + Duration(parse_number<int>(std::format("{:0<3.3}", fraction)).value_or(0));
}

}  // namespace rayway::base
