#include "checks/live/logs.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "checks/live/start_line.hpp"
#include "ray/names.hpp"
#include "ray/token_auth.hpp"

namespace rayway::checks::live {
namespace {

constexpr std::size_t max_line_size = 400;

// Ray colours its output even when that is no terminal.
std::string quotable(std::string_view line) {
  std::string plain;
  for (auto at = line.find("\x1b["); at != std::string_view::npos; at = line.find("\x1b[")) {
    plain += line.substr(0, at);
    line.remove_prefix(std::min(line.size() - 1, line.find_first_not_of("0123456789;", at + 2)) +
                       1);
  }
  return base::abbreviate(base::trim(plain.append(line)), max_line_size);
}

}  // namespace

bool has_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view each) { return text.contains(each); });
}

std::string last_line_with(std::string_view log, Phrases phrases) {
  const auto lines = base::split(log, '\n');
  for (const std::string_view line : std::views::reverse(lines)) {
    if (has_any(line, phrases)) return quotable(line);
  }
  return {};
}

std::string telling_line(std::string_view log) {
  // A failed check is followed by a stack trace, and by the errors of whatever depended on it.
  std::string line = last_line_with(log, {"Check failed"});
  if (line.empty()) line = last_line_with(log, {"Error:", "Exception:", "command not found"});
  if (line.empty()) line = last_line_with(log, {"ERR", "rror", "FATAL", "fatal", "ailed"});
  return line.empty() ? last_line_with(base::trim(log), {""}) : line;
}

std::string_view start_up_log(const PodSet& set) {
  if (set.obstacle.reason == ray::waiting_for_head) return set.log(ray::wait_container_name);
  const std::string_view name = StartLine(set.spec()).container()["name"].text();
  const std::string_view log = set.log(name);
  if (log.contains("Ray runtime started")) return {};
  return set.ready || !log.empty() ? log : set.log(previous_log(name));
}

std::string delegation_fix(const PodSet& set, std::string_view line) {
  const base::JsonView env = StartLine(set.spec()).container()["env"];
  if (!line.contains("InvalidAuthToken") || !env.find("name", ray::delegation_variable).present()) {
    return {};
  }
  return "Let the ServiceAccount of each Ray pod ray:write the RayCluster, and bind it to the "
         "ClusterRole system:auth-delegator.";
}

}  // namespace rayway::checks::live
