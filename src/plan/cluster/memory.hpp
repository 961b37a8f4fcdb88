#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "plan/action.hpp"
#include "plan/failures.hpp"
#include "ray/head_question.hpp"

namespace rayway::plan::cluster {

// What earlier passes over one cluster learnt. It may be lost with the process, whose
// successor starts from a fresh list.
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
  // A pod whose create got no clear answer.
  struct Doubt {
    std::string group;
    std::optional<std::int32_t> replica_index;
    base::Time until;
    // Seeing a pod settles only one request; another may make it again once it has gone.
    bool repeated = false;
  };
  struct WaitLog {
    std::string pod;
    std::string step;
    base::Time read_at;
  };
  struct Exchange {
    ray::HeadQuestion question;
    ray::HeadAnswer answer;
    base::Time answered_at;
  };
  // A time in which nothing has been seen to use the cluster.
  struct Lull {
    base::Time since;
    std::string history;
  };

  std::string uid;
  std::int64_t generation = 0;
  base::Time status_written_at;
  // While the cluster is still seen at this version, its epoch may have moved unseen.
  std::optional<std::uint64_t> epoch_sent_at_version;
  std::map<std::string, Doubt, std::less<>> doubts;
  Failures failures;
  std::map<std::string, Crashes, std::less<>> crashes;
  std::map<std::string, Ensured, std::less<>> ensured;
  WaitLog wait_log;
  std::set<ray::HeadQuestion::Kind> asking;
  // The last of each kind.
  std::map<ray::HeadQuestion::Kind, Exchange> exchanges;
  std::optional<Lull> lull;
  // When the record of sleep was first seen on a cluster that still runs.
  std::optional<base::Time> closed_at;
};

std::uint64_t fingerprint(const Action& action);

// Takes in how `actions` went, and returns the events to send.
std::vector<Event> remember(Memory& memory, std::span<const Action> actions,
                            std::span<const Outcome> outcomes, base::Time now);
void remember(Memory& memory, ray::HeadQuestion question, ray::HeadAnswer answer, base::Time now);

}  // namespace rayway::plan::cluster
