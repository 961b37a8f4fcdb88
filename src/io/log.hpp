#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// One JSON object a line on standard error: {"level", "ts", "msg", and the fields}.
namespace rayway::io::log {

enum class Level { debug, info, warn, error };

std::optional<Level> parse_level(std::string_view name);
void set_level(Level level);

struct Field {
  Field(std::string_view name, std::string_view text) : key(name), value(text), quoted(true) {}
  template <std::integral Number>
  Field(std::string_view name, Number number) : key(name), value(std::to_string(number)) {
    if constexpr (std::same_as<Number, bool>) value = number ? "true" : "false";
  }

  std::string_view key;
  std::string value;
  bool quoted = false;
};

using Fields = std::initializer_list<Field>;

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warn(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

}  // namespace rayway::io::log
