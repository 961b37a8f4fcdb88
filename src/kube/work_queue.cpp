#include "kube/work_queue.hpp"

#include <algorithm>

namespace rayway::kube {

void WorkQueue::add(const Key& key, base::Instant due) {
  Entry& entry = entries_[key];
  if (entry.due && *entry.due <= due) return;
  if (!entry.taken) {
    if (entry.due) waiting_.erase({*entry.due, key});
    waiting_.emplace(due, key);
  }
  entry.due = due;
}

std::optional<Key> WorkQueue::take(base::Instant now) {
  if (waiting_.empty() || waiting_.begin()->first > now) return std::nullopt;
  Key key = std::move(waiting_.extract(waiting_.begin()).value().second);
  entries_[key] = {.taken = true};
  return key;
}

void WorkQueue::finish(const Key& key, base::Instant now) {
  const std::optional<base::Instant> due = entries_[key].due;
  entries_.erase(key);
  if (due) add(key, std::max(*due, now));
}

std::optional<base::Instant> WorkQueue::next_due() const {
  if (waiting_.empty()) return std::nullopt;
  return waiting_.begin()->first;
}

std::size_t WorkQueue::depth(base::Instant now) const {
  return std::ranges::count_if(waiting_, [&](const auto& item) { return item.first <= now; });
}

}  // namespace rayway::kube
