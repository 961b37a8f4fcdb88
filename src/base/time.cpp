#include "base/time.hpp"

#include <format>
#include <spanstream>

namespace rayway::base {

std::string format_time(Time time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::seconds>(time));
}

std::string format_micro_time(Time time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::microseconds>(time));
}

std::optional<Time> parse_time(std::string_view text) {
  if (text.empty()) return std::nullopt;
  std::ispanstream stream(text);
  std::chrono::sys_time<std::chrono::nanoseconds> time;
  std::chrono::from_stream(stream, text.ends_with('Z') ? "%FT%TZ" : "%FT%T%Ez", time);
  if (stream.fail()) return std::nullopt;
  return std::chrono::floor<Duration>(time);
}

}  // namespace rayway::base
