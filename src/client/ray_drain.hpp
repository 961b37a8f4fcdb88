#pragma once

#include <string>

#include "client/api.hpp"
#include "ray/head_question.hpp"

namespace rayway::client {

// The question lists `workers`, each with `pod`, `ip` and `deadline`, and may name a `tlsSecret`.
// The answer's `drained` has the pods that hold no live node. Both have the nodes `told` so far.
io::Task<ray::HeadAnswer> ask_drain(Api& api, std::string ns, ray::HeadQuestion question,
                                    std::string token);

}  // namespace rayway::client
