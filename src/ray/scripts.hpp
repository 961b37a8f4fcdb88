#pragma once

#include <string>
#include <string_view>

// The bash programs in scripts/, with their inputs set. Every pod carries them, so they come
// without comments and indentation.
namespace rayway::ray {

// `port` is shell text.
std::string wait_for_head_script(std::string_view port, std::string_view signal_file);
std::string poll_health_script(int port, std::string_view path, int seconds);

}  // namespace rayway::ray
