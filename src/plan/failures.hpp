#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "plan/action.hpp"

namespace rayway::plan {

struct Failure {
  Action::Verb verb = Action::Verb::create;
  std::string_view noun;
  std::string message;
  int attempts = 0;
  base::Time retry_at;

  // As events spell it: "FailedToCreateHeadPod".
  [[nodiscard]] std::string reason() const;
  bool operator==(const Failure&) const = default;
};

// By subject, so that one kind of action that keeps failing holds up no other.
using Failures = std::map<std::string, Failure, std::less<>>;

// Updates `failures` and returns the events to send: one for each subject, not each pod, and
// none for a failure that was reported before.
std::vector<Event> record_outcomes(Failures& failures, std::span<const Action> actions,
                                   std::span<const Outcome> outcomes, base::Time now);

}  // namespace rayway::plan
