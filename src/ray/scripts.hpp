#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The programs in scripts/, with their inputs set. Every pod carries them, so they come without
// comments.
namespace rayway::ray {

// `port` is shell text.
std::string wait_for_head_script(std::string_view port, std::string_view signal_file);
// `checks` is as in "52365/api/healthz 8000/-/healthz".
std::string poll_health_script(std::string_view checks, int seconds);
std::string wait_for_redis_script();
// Python; their inputs are variables.
std::string submit_job_script();
std::string clean_redis_script();

// A worker's preStop hook. Ray is told that the node ends within `seconds`.
std::string drain_script(std::int64_t seconds);

}  // namespace rayway::ray
