#include "plan/failures.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <format>

#include "base/text.hpp"

namespace rayway::plan {
namespace {

using namespace std::chrono_literals;
using Verb = Action::Verb;

constexpr base::Duration first_retry = 100ms;
constexpr base::Duration slowest_retry = 20s;
constexpr std::size_t names_in_event = 5;

struct Tally {
  std::vector<const Action*> done;
  const Action* failed = nullptr;
  std::string error;
  bool complete = true;
};

std::string_view verb_word(Verb verb) {
  if (verb == Verb::remove) return "Delete";
  return verb == Verb::patch ? "Update" : "Create";
}

Event success_event(const std::vector<const Action*>& done) {
  const Action& first = *done.front();
  std::vector<std::string> names;
  for (const Action* action : std::span(done).first(std::min(done.size(), names_in_event))) {
    names.push_back(action->note.empty() ? action->name
                                         : std::format("{} ({})", action->name, action->note));
  }
  if (done.size() > names.size())
    names.push_back(std::format("{} more", done.size() - names.size()));
  const std::string_view verb = verb_word(first.verb);
  return {.reason = std::format("{}d{}", verb, first.noun),
          .message = std::format("{}d {}{} {}", verb, first.resource.kind,
                                 done.size() > 1 ? "s" : "", base::join(names, ", "))};
}

// Each try names a new pod differently; the message must not change with it.
std::string failure_message(const Action& action, const std::string& error) {
  std::string message = std::format("cannot {} {} {}: {}", base::to_lower(verb_word(action.verb)),
                                    action.resource.kind, action.name, error);
  if (const json::value* metadata = action.body.if_contains("metadata")) {
    const std::string prefix = base::JsonView(*metadata)["generateName"].string();
    if (!prefix.empty()) boost::replace_all(message, action.name, prefix + "*");
  }
  return message;
}

std::map<std::string_view, Tally> tally(std::span<const Action> actions,
                                        std::span<const Outcome> outcomes) {
  std::map<std::string_view, Tally> tallies;
  for (std::size_t i = 0; i < actions.size(); ++i) {
    Tally& entry = tallies[actions[i].subject];
    const Outcome& outcome = outcomes[i];
    if (outcome.kind == Outcome::Kind::done && !actions[i].quiet) entry.done.push_back(&actions[i]);
    if (outcome.kind == Outcome::Kind::skipped) entry.complete = false;
    if (outcome.failed() && entry.failed == nullptr) {
      entry.failed = &actions[i];
      entry.error = outcome.text;
    }
  }
  return tallies;
}

}  // namespace

std::string Failure::reason() const { return std::format("FailedTo{}{}", verb_word(verb), noun); }

std::vector<Event> record_outcomes(Failures& failures, std::span<const Action> actions,
                                   std::span<const Outcome> outcomes, base::Time now) {
  std::vector<Event> events;
  for (const auto& [subject, entry] : tally(actions, outcomes)) {
    if (!entry.done.empty()) events.push_back(success_event(entry.done));
    if (entry.failed == nullptr) {
      if (entry.complete) failures.erase(std::string(subject));
      continue;
    }
    Failure& failure = failures[std::string(subject)];
    const std::string previous =
        std::exchange(failure.message, failure_message(*entry.failed, entry.error));
    failure.verb = entry.failed->verb;
    failure.noun = entry.failed->noun;
    failure.retry_at =
        now + std::min(slowest_retry, first_retry * (1 << std::min(failure.attempts++, 16)));
    if (failure.message != previous) events.push_back({true, failure.reason(), failure.message});
  }
  return events;
}

}  // namespace rayway::plan
