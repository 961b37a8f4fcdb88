#include <algorithm>

#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

// Older pods die of preemption or overload, which a new pod cures at once.
constexpr base::Duration early_death = 90s;
constexpr int free_replacements = 3;
constexpr base::Duration longest_hold = 30s;
constexpr base::Duration forget_after = 5min;

}  // namespace

bool may_replace(Pass& pass, const ray::Pod& dead) {
  Memory::Crashes& crashes = pass.plan.memory.crashes[dead.group];
  if (pass.now > crashes.last + forget_after) crashes = {};
  crashes.cause = dead.obstacle.message;
  if (pass.now > dead.created + early_death) return true;
  // Pods that die together count once.
  if (crashes.last == pass.now) return true;

  if (crashes.count >= free_replacements) {
    const base::Duration hold = 1s * (1 << std::min(crashes.count - free_replacements, 8));
    if (const base::Time due = crashes.last + std::min(hold, longest_hold); pass.now < due) {
      pass.wake_at(due);
      return false;
    }
  }
  ++crashes.count;
  crashes.last = pass.now;
  return true;
}

}  // namespace rayway::plan::cluster
