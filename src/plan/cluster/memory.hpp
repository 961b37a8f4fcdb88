#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "plan/action.hpp"
#include "plan/failures.hpp"

namespace rayway::plan::cluster {

// What earlier passes over one cluster learnt. It only sets the pace and enriches messages:
// losing it costs a few requests.
struct Memory {
  // Pods of one group that died soon after they were made.
  struct Crashes {
    int count = 0;
    base::Time last;
    std::string cause;
  };
  struct Ensured {
    std::uint64_t fingerprint = 0;
    base::Time at;
  };
  struct WaitLog {
    std::string pod;
    std::string step;
    base::Time read_at;
  };

  std::string uid;
  std::int64_t generation = 0;
  base::Time status_written_at;
  Failures failures;
  std::map<std::string, Crashes, std::less<>> crashes;
  std::map<std::string, Ensured, std::less<>> ensured;
  WaitLog wait_log;
};

std::uint64_t fingerprint(const Action& action);

// Takes in how `actions` went, and returns the events to send.
std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now);

}  // namespace rayway::plan::cluster
