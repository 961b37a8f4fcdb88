#pragma once

#include <string>
#include <string_view>

// The bash programs in scripts/, with their inputs set. Every pod carries them, so they come
// without comments and indentation.
namespace rayway::ray {

// `port` is shell text.
std::string wait_for_head_script(std::string_view port, std::string_view signal_file);
// `checks` is as in "52365/api/healthz 8000/-/healthz".
std::string poll_health_script(std::string_view checks, int seconds);

}  // namespace rayway::ray
