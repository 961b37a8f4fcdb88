#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "checks/live/snapshot.hpp"

// Lines are returned without colour codes, and short enough to quote.
namespace rayway::checks::live {

using Phrases = std::initializer_list<std::string_view>;

bool has_any(std::string_view text, Phrases phrases);

// The last line with one of the phrases; empty if there is none.
std::string last_line_with(std::string_view log, Phrases phrases);

// The line that most likely says why a program ended.
std::string telling_line(std::string_view log);

// What a pod has printed while it has not managed to start Ray: the log of `wait-gcs-ready` while
// that runs, else that of Ray's container, or of its last run if this one has said nothing yet.
// Empty once Ray has said that it started.
std::string_view start_up_log(const PodSet& set);

// The fix, if `line` is a refusal of the token of a pod that has Kubernetes review tokens.
std::string delegation_fix(const PodSet& set, std::string_view line);

}  // namespace rayway::checks::live
