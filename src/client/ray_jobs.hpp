#pragma once

#include <string>

#include "client/head_line.hpp"
#include "io/task.hpp"
#include "ray/job/question.hpp"

namespace rayway::client {

// All on one connection, so that what is done is done to the Ray whose session was read.
// The API server's proxy does not promise that.
io::Task<ray::Answer> ask_head(HeadRoute route, ray::Question question, std::string token);

}  // namespace rayway::client
