#include "io/log.hpp"

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <cstdio>
#include <utility>

#include "io/system.hpp"

namespace rayway::io::log {
namespace {

constexpr std::array<std::string_view, 4> level_names{"debug", "info", "warn", "error"};
Level threshold = Level::info;

std::string quote(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

void write(Level level, std::string_view message, Fields fields) {
  if (level < threshold) return;
  std::string line = R"({"level":)" + quote(level_names.at(std::to_underlying(level)));
  line.append(R"(,"ts":)").append(quote(base::format_micro_time(wall_time())));
  line.append(R"(,"msg":)").append(quote(message));
  for (const Field& field : fields) {
    line.append(",").append(quote(field.key)).append(":");
    line.append(field.quoted ? quote(field.value) : field.value);
  }
  line.append("}\n");
  // There is nowhere to report a failure to log.
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace

std::optional<Level> parse_level(std::string_view name) {
  const auto* const found = std::ranges::find(level_names, name);
  if (found == level_names.end()) return std::nullopt;
  return static_cast<Level>(found - level_names.begin());
}

void set_level(Level level) { threshold = level; }

void debug(std::string_view message, Fields fields) { write(Level::debug, message, fields); }
void info(std::string_view message, Fields fields) { write(Level::info, message, fields); }
void warn(std::string_view message, Fields fields) { write(Level::warn, message, fields); }
void error(std::string_view message, Fields fields) { write(Level::error, message, fields); }

}  // namespace rayway::io::log
