#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/time.hpp"
#include "kube/meta.hpp"

namespace rayway::kube {

// Holds each key once, earliest deadline first, and hands a key to one worker at a time.
// A key that is added again while being worked on goes behind all that waited meanwhile,
// so a busy object cannot starve the others.
class WorkQueue {
 public:
  void add(const Key& key, base::Instant due);
  std::optional<Key> take(base::Instant now);
  void finish(const Key& key, base::Instant now);

  [[nodiscard]] std::optional<base::Instant> next_due() const;
  // How many keys are due and wait for a worker.
  [[nodiscard]] std::size_t depth(base::Instant now) const;

 private:
  struct Entry {
    std::optional<base::Instant> due;
    bool taken = false;
  };

  std::map<Key, Entry> entries_;
  std::set<std::pair<base::Instant, Key>> waiting_;
};

}  // namespace rayway::kube
