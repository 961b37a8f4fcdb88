#include "io/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "base/text.hpp"
#include "io/descriptor.hpp"
#include "io/system.hpp"

namespace rayway::io {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const base::StringMap& additions) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : additions) entries.emplace_back(name).append("=").append(value);
  return entries;
}

base::Result<pid_t> start(const Command& command, int output, int errors) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!command.interactive) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  }
  // An ignored signal would stay ignored in the child.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program);
  std::vector<std::string> environment = environment_with(command.environment);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.program.c_str(), &files, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return base::invalid("cannot start: " + std::system_category().message(error));
  return child;
}

Task<base::Result<std::string>> read_all(Descriptor& pipe, std::size_t limit,
                                         base::Instant deadline) {
  std::string output;
  std::array<char, 4096> buffer{};
  while (output.size() <= limit) {
    const auto ready = co_await pipe.wait(Descriptor::Ready::to_read, deadline);
    if (!ready) co_return std::unexpected(ready.error());
    const ssize_t count = read(pipe.number(), buffer.data(), buffer.size());
    if (count == 0) co_return output;
    if (count > 0) output.append(buffer.data(), static_cast<std::size_t>(count));
  }
  co_return base::fail(base::ErrorKind::io, "printed over " + std::to_string(limit) + " bytes");
}

std::string complaint_in(const Descriptor& pipe) {
  std::array<char, 1024> buffer{};
  const ssize_t count = read(pipe.number(), buffer.data(), buffer.size());
  if (count <= 0) return "";
  return ": " + std::string(base::trim({buffer.data(), static_cast<std::size_t>(count)}));
}

// A child that has closed its output is about to exit, so polling costs little.
Task<base::Result<int>> await_exit(pid_t child, base::Instant deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    co_await sleep(std::chrono::milliseconds(5));
    if (const auto allowed = co_await may_continue(deadline); !allowed) {
      co_return std::unexpected(allowed.error());
    }
  }
  co_return status;
}

}  // namespace

Task<base::Result<std::string>> run_process(Command command, base::Instant deadline) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) co_return system_failure("cannot make a pipe", errno);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  Descriptor pipe(ends[0]);
  // Read only at the end, so the child must not block on it.
  std::array<int, 2> error_ends{};
  if (pipe2(error_ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    const int error = errno;
    close(ends[1]);
    co_return system_failure("cannot make a pipe", error);
  }
  const Descriptor errors(error_ends[0]);
  const auto child = start(command, ends[1], error_ends[1]);
  close(ends[1]);
  close(error_ends[1]);
  if (!child) co_return std::unexpected(child.error());

  auto output = co_await read_all(pipe, command.output_bytes, deadline);
  if (output) {
    const auto status = co_await await_exit(*child, deadline);
    if (status == 0) co_return output;
    if (status) {
      const std::string ending = WIFEXITED(*status)
                                     ? "exited with status " + std::to_string(WEXITSTATUS(*status))
                                     : "ended by signal " + std::to_string(WTERMSIG(*status));
      co_return base::fail(base::ErrorKind::io, ending + complaint_in(errors));
    }
    output = std::unexpected(status.error());
  }
  kill(*child, SIGKILL);
  waitpid(*child, nullptr, 0);
  co_return output;
}

bool input_is_terminal() { return isatty(STDIN_FILENO) == 1; }

}  // namespace rayway::io
