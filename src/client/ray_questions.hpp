#pragma once

#include <string>

#include "client/head_line.hpp"
#include "io/task.hpp"
#include "ray/head_question.hpp"

namespace rayway::client {

io::Task<ray::HeadAnswer> ask_head(HeadRoute route, ray::HeadQuestion question, std::string token);

}  // namespace rayway::client
