#pragma once

#include <string>

#include "client/head_line.hpp"
#include "io/task.hpp"
#include "ray/service/question.hpp"

namespace rayway::client {

io::Task<ray::ServeAnswer> ask_head(HeadRoute route, ray::ServeQuestion question,
                                    std::string token);

}  // namespace rayway::client
