#pragma once

#include <cstdint>
#include <string>

#include "base/result.hpp"

// Where the log goes, and in what form.
namespace rayway::io::log {

enum class Encoding : std::uint8_t { json, console };

struct Output {
  Encoding encoding = Encoding::json;
  // One of zap's: "epoch", "millis" or "nano" for a number, anything else for RFC 3339.
  std::string time_encoding;
  // Gets a copy, if it is named. When it is full it becomes FILE.1, and FILE.1 becomes FILE.2.
  std::string file;
  Encoding file_encoding = Encoding::json;
  std::uintmax_t file_bytes = 500UZ << 20;
  int old_files = 10;
};

base::Result<> set_output(Output chosen);

}  // namespace rayway::io::log
