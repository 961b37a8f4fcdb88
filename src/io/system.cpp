#include "io/system.hpp"

#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

namespace rayway::io {

base::Instant now() { return std::chrono::steady_clock::now(); }

base::Time wall_time() {
  return std::chrono::floor<base::Duration>(std::chrono::system_clock::now());
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t got = getrandom(&bytes[filled], count - filled, 0);
    if (got < 0 && errno != EINTR) throw std::system_error(errno, std::system_category(), "random");
    if (got > 0) filled += static_cast<std::size_t>(got);
  }
  return bytes;
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  std::memcpy(&number, random_bytes(sizeof number).data(), sizeof number);
  return number;
}

std::optional<std::string> env(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

base::Result<std::string> read_file(const std::string& path) {
  constexpr std::size_t limit = 16UZ * 1024 * 1024;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             std::fclose);
  if (!file) return system_failure("cannot read " + path, errno);
  std::string content;
  std::array<char, 4096> buffer{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) return system_failure("cannot read " + path, errno);
    content.append(buffer.data(), count);
    if (content.size() > limit) return base::invalid(path + " is larger than 16 MiB");
  }
  return content;
}

std::unexpected<base::Error> system_failure(const std::string& what, int number) {
  return base::fail(base::ErrorKind::io, what + ": " + std::system_category().message(number));
}

}  // namespace rayway::io
