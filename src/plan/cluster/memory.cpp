#include "plan/cluster/memory.hpp"

#include "base/encoding.hpp"
#include "ray/pod.hpp"
#include "ray/wait_container.hpp"

namespace rayway::plan::cluster {
namespace {

// The API server gives up on a request after a minute; the watch gets as long again to report it.
constexpr base::Duration doubt_lifetime = std::chrono::minutes(2);

void note_pod_create(Memory& memory, const Action& action, Outcome::Kind outcome, base::Time now) {
  if (outcome == Outcome::Kind::unknown) {
    const ray::Pod pod = ray::Pod::read(json::value(action.body));
    const bool repeated = memory.doubts.contains(action.name);
    memory.doubts[action.name] = {pod.group, pod.replica_index, now + doubt_lifetime, repeated};
  } else if (outcome == Outcome::Kind::done || outcome == Outcome::Kind::needless) {
    memory.doubts.erase(action.name);
  }
}

}  // namespace

std::uint64_t fingerprint(const Action& action) {
  return base::fingerprint(base::to_text(action.body));
}

std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now) {
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const Action& action = actions[i];
    if (action.verb == Action::Verb::create && action.resource == kube::pods) {
      note_pod_create(memory, action, outcomes[i].kind, now);
    }
    if (outcomes[i].failed() || outcomes[i].kind == Outcome::Kind::skipped) continue;
    if (action.verb == Action::Verb::ensure) {
      memory.ensured[action.subject] = {fingerprint(action), now};
    } else if (action.verb == Action::Verb::read_log) {
      memory.wait_log = {action.name, ray::stuck_step(outcomes[i].text), now};
    }
  }
  return record_outcomes(memory.failures, actions, outcomes, now);
}

void remember(Memory& memory, ray::HeadQuestion question, ray::HeadAnswer answer, base::Time now) {
  const ray::HeadQuestion::Kind kind = question.kind;
  memory.asking.erase(kind);
  memory.exchanges[kind] = {std::move(question), std::move(answer), now};
}

}  // namespace rayway::plan::cluster
