#include "io/log.hpp"

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <format>
#include <utility>

#include "base/text.hpp"
#include "io/log_output.hpp"
#include "io/system.hpp"

namespace rayway::io::log {
namespace {

constexpr std::array<std::string_view, 4> level_names{"debug", "info", "warn", "error"};
Level threshold = Level::info;
Output output;
std::FILE* file = nullptr;

std::string quote(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

// As a JSON value.
std::string time_stamp() {
  const base::Time time = wall_time();
  const auto millis = time.time_since_epoch().count();
  if (output.time_encoding == "epoch") return std::format("{}.{:03}", millis / 1000, millis % 1000);
  if (output.time_encoding == "millis") return std::to_string(millis);
  if (output.time_encoding == "nano") return std::to_string(millis * 1'000'000);
  return quote(base::format_micro_time(time));
}

std::string encode(Encoding encoding, Level level, std::string_view message, Fields fields) {
  const std::string_view name = level_names.at(std::to_underlying(level));
  std::string members;
  for (const Field& field : fields) {
    members +=
        std::format(",{}:{}", quote(field.key), field.quoted ? quote(field.value) : field.value);
  }
  if (encoding == Encoding::json) {
    return std::format("{{\"level\":\"{}\",\"ts\":{},\"msg\":{}{}}}\n", name, time_stamp(),
                       quote(message), members);
  }
  std::string text = base::printable(message);
  std::ranges::replace(text, '\n', ' ');
  if (!members.empty()) text += std::format("\t{{{}}}", members.substr(1));
  return std::format("{}\t{}\t{}\n", base::trim(time_stamp(), "\""), name, text);
}

// There is nowhere to report a failure to log.
void put(std::FILE* stream, std::string_view line) {
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stream));
  static_cast<void>(std::fflush(stream));
}

void close_file() {
  if (file != nullptr) static_cast<void>(std::fclose(std::exchange(file, nullptr)));
}

void open_file() { file = std::fopen(output.file.c_str(), "ae"); }

void rotate() {
  close_file();
  const auto aged = [](int age) {
    return age == 0 ? output.file : std::format("{}.{}", output.file, age);
  };
  for (int age = output.old_files; age > 0; --age) {
    static_cast<void>(std::rename(aged(age - 1).c_str(), aged(age).c_str()));
  }
}

void write(Level level, std::string_view message, Fields fields) {
  if (level < threshold) return;
  put(stderr, encode(output.encoding, level, message, fields));
  if (output.file.empty()) return;
  if (file == nullptr) open_file();
  if (file == nullptr) return;
  put(file, encode(output.file_encoding, level, message, fields));
  if (std::cmp_greater_equal(std::ftell(file), output.file_bytes)) rotate();
}

}  // namespace

std::optional<Level> parse_level(std::string_view name) {
  const auto* const found = std::ranges::find(level_names, name);
  if (found == level_names.end()) return std::nullopt;
  return static_cast<Level>(found - level_names.begin());
}

void set_level(Level level) { threshold = level; }

base::Result<> set_output(Output chosen) {
  close_file();
  output = std::move(chosen);
  if (output.file.empty()) return {};
  // Opening the file says what is wrong.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(output.file).parent_path(), ignored);
  open_file();
  if (file != nullptr) return {};
  const int number = errno;
  return system_failure("cannot write to " + std::exchange(output.file, ""), number);
}

void debug(std::string_view message, Fields fields) { write(Level::debug, message, fields); }
void info(std::string_view message, Fields fields) { write(Level::info, message, fields); }
void warn(std::string_view message, Fields fields) { write(Level::warn, message, fields); }
void error(std::string_view message, Fields fields) { write(Level::error, message, fields); }

}  // namespace rayway::io::log
