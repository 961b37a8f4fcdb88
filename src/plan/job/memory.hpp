#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "plan/action.hpp"
#include "plan/failures.hpp"
#include "ray/job/question.hpp"

namespace rayway::plan::job {

// Things that are acted on only once Ray has been asked again, or has had some time.
enum class Sight : std::uint8_t {
  ready,
  interruption,
  submitter_gone,
  no_head,
  loss,
  final_state,
  ending,
  no_more_submissions,
};

// What earlier passes over one attempt learnt. It may be lost with the process.
struct Memory {
  struct Exchange {
    ray::Question question;
    ray::Answer answer;
    base::Time answered_at;
  };
  struct Ensured {
    std::uint64_t fingerprint = 0;
    base::Time at;
  };

  std::string attempt;
  std::int64_t generation = 0;
  std::map<Sight, base::Time> sights;
  Failures failures;
  // The scheduler's objects, by subject.
  std::map<std::string, Ensured, std::less<>> ensured;

  bool asking = false;
  std::optional<Exchange> last;
  std::optional<base::Time> silent_since;
  // When a submission was last sent without an answer; it may still arrive.
  base::Time doubted_submission;

  // For the record of a failure.
  std::optional<std::string> ray_log;
  std::optional<std::string> submitter_log;
  bool failure_kept = false;
};

// Takes in how `actions` went, and returns the events to send.
std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now);
void remember(Memory& memory, ray::Question question, ray::Answer answer, base::Time now);

}  // namespace rayway::plan::job
