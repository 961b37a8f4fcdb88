#pragma once

#include <string>

#include "client/head_line.hpp"
#include "io/task.hpp"
#include "ray/head_question.hpp"

namespace rayway::client {

// Asks the dashboard what uses the cluster. The answer's details are a `ray::Activity`.
io::Task<ray::HeadAnswer> ask_activity(const HeadRoute& route, const ray::HeadQuestion& question,
                                       const std::string& token);

}  // namespace rayway::client
