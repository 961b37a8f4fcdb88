#pragma once

#include <string>

#include "io/task.hpp"
#include "ray/head_question.hpp"

namespace rayway::client {

io::Task<ray::HeadAnswer> ask_head(ray::HeadQuestion question, std::string token);

}  // namespace rayway::client
