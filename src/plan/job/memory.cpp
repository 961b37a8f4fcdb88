#include "plan/job/memory.hpp"

#include "base/encoding.hpp"

namespace rayway::plan::job {
namespace {

constexpr int most_tries_to_keep_failure = 5;

}  // namespace

std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now) {
  std::vector<Event> events = record_outcomes(memory.failures, actions, outcomes, now);
  for (std::size_t i = 0; i < actions.size(); ++i) {
    if (actions[i].verb == Action::Verb::read_log) memory.submitter_log = outcomes[i].text;
    const bool succeeded = !outcomes[i].failed() && outcomes[i].kind != Outcome::Kind::skipped;
    if (actions[i].verb == Action::Verb::ensure && succeeded) {
      memory.ensured[actions[i].subject] = {base::fingerprint(base::to_text(actions[i].body)), now};
    }
    if (actions[i].resource != kube::secrets) continue;
    // A job must end even where its Secret cannot be made.
    memory.failure_kept =
        outcomes[i].kind != Outcome::Kind::unknown ||
        memory.failures[actions[i].subject].attempts >= most_tries_to_keep_failure;
  }
  return events;
}

void remember(Memory& memory, ray::Question question, ray::Answer answer, base::Time now) {
  using Kind = ray::Question::Kind;
  memory.asking = false;
  if (answer.silence.empty()) {
    memory.silent_since.reset();
  } else {
    memory.silent_since = memory.silent_since.value_or(question.asked_at);
    if (question.kind == Kind::submit) memory.doubted_submission = now;
  }
  if (question.kind == Kind::read_log) memory.ray_log = std::exchange(answer.log, {});
  question.submission = {};
  memory.last = {std::move(question), std::move(answer), now};
}

}  // namespace rayway::plan::job
