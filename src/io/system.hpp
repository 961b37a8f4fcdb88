#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/result.hpp"
#include "base/time.hpp"

namespace rayway::io {

base::Instant now();
base::Time wall_time();

// Fit for secrets.
std::string random_bytes(std::size_t count);
std::uint64_t random_number();

std::optional<std::string> env(const char* name);
std::string host_name();

bool file_exists(const std::string& path);
// Refuses a file of more than 16 MiB.
base::Result<std::string> read_file(const std::string& path);

// An error of kind `io` that gives `what` and the meaning of an errno value.
std::unexpected<base::Error> system_failure(const std::string& what, int number);

}  // namespace rayway::io
