#include "ray/scripts.hpp"

#include <format>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

constexpr char wait_for_head_source[] = {
#embed "scripts/wait_for_head.sh"
    , 0};

constexpr char reach_source[] = {
#embed "scripts/reach.sh"
    , 0};

constexpr char wait_for_redis_source[] = {
#embed "scripts/wait_for_redis.sh"
    , 0};

constexpr char clean_redis_source[] = {
#embed "scripts/clean_redis.py"
    , 0};

constexpr char drain_source[] = {
#embed "scripts/drain.sh"
    , 0};

constexpr char poll_health_source[] = {
#embed "scripts/poll_health.sh"
    , 0};

constexpr char submit_job_source[] = {
#embed "scripts/submit_job.py"
    , 0};

std::string compact(std::string_view source, bool keep_indentation = false) {
  std::string text;
  for (const std::string_view line : base::split(source, '\n')) {
    if (base::trim(line).starts_with('#')) continue;
    text.append(keep_indentation ? line : base::trim(line)).append("\n");
  }
  return text;
}

}  // namespace

std::string wait_for_head_script(std::string_view port, std::string_view signal_file) {
  static const std::string body = compact(reach_source) + compact(wait_for_head_source);
  return std::format("port={}\nsignal={}\n{}", port, signal_file, body);
}

std::string poll_health_script(std::string_view checks, int seconds) {
  static const std::string body = compact(poll_health_source);
  return std::format("checks='{}' seconds={}\n{}", checks, seconds, body);
}

std::string submit_job_script() { return compact(submit_job_source, true); }

std::string wait_for_redis_script() {
  return compact(reach_source) + compact(wait_for_redis_source);
}

std::string clean_redis_script() { return compact(clean_redis_source, true); }

std::string drain_script(std::int64_t seconds) {
  static const std::string body = compact(drain_source);
  return std::format("seconds={}\n{}", seconds, body);
}

}  // namespace rayway::ray
