#include "plan/cluster/memory.hpp"

#include "base/encoding.hpp"
#include "ray/wait_container.hpp"

namespace rayway::plan::cluster {

std::uint64_t fingerprint(const Action& action) {
  return base::fingerprint(base::to_text(action.body));
}

std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now) {
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const Action& action = actions[i];
    if (outcomes[i].failed() || outcomes[i].kind == Outcome::Kind::skipped) continue;
    if (action.verb == Action::Verb::ensure) {
      memory.ensured[action.subject] = {fingerprint(action), now};
    } else if (action.verb == Action::Verb::read_wait_log) {
      memory.wait_log = {action.name, ray::stuck_step(outcomes[i].text), now};
    }
  }
  return record_outcomes(memory.failures, actions, outcomes, now);
}

}  // namespace rayway::plan::cluster
