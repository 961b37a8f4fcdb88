#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "kube/meta.hpp"

namespace rayway::kube {

template <class T>
concept Owned = requires(const T& object) { Key{object.owner}; };

// The objects of one watch, as projections with a member `Meta meta`, plus the writes of our own
// that the watch has yet to report: a reader never sees a state older than its last write.
template <class T>
class Store {
 public:
  using Ref = std::shared_ptr<const T>;
  // Called once for each change, recorded writes included, when the store already shows it. `old`
  // is null for a new object and `now` for a deleted one. It may read the store but not change it.
  using OnChange = std::function<void(const T* old, const T* now)>;

  explicit Store(OnChange on_change) : on_change_(std::move(on_change)) {}

  [[nodiscard]] Ref find(const Key& key) const {
    const auto found = objects_.find(key);
    return found != objects_.end() ? *found : nullptr;
  }

  // In name order. Objects whose owner has no name are not indexed.
  [[nodiscard]] std::vector<Ref> owned_by(const Key& owner) const
    requires Owned<T>
  {
    const auto [first, last] = by_owner_.equal_range(owner);
    return {first, last};
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Ref& object : objects_) visit(*object);
  }

  [[nodiscard]] std::size_t size() const { return objects_.size(); }

  // Takes the API's reply to a write. At or below the position the watch knows better: it may have
  // reported the object's deletion already.
  void record_write(T object) {
    const Meta& meta = object.meta;
    if (meta.version <= std::max(position_, version_of(meta.key))) return;
    unconfirmed_[meta.version] = {.key = meta.key, .relist = relists_};
    put(std::move(object));
  }

  // An ADDED or MODIFIED event.
  void apply(T object) {
    const std::uint64_t version = object.meta.version;
    unconfirmed_.erase(version);
    if (version >= version_of(object.meta.key)) put(std::move(object));
    advance(version);
  }

  // A DELETED event.
  void remove(const Meta& meta) {
    if (meta.version >= version_of(meta.key)) erase(meta.key);
    advance(meta.version);
  }

  // The watch has reported everything up to `version`. A write that it passed over is outside its
  // selector, so no event would ever remove it.
  void advance(std::uint64_t version) {
    position_ = version;
    while (!unconfirmed_.empty() && unconfirmed_.begin()->first <= version) {
      const auto write = unconfirmed_.extract(unconfirmed_.begin());
      if (version_of(write.mapped().key) == write.key()) erase(write.mapped().key);
    }
  }

  // Call this before a consistent list is requested. Readers see none of it until it is finished.
  void begin_relist() {
    listed_.clear();
    ++relists_;
  }

  void add_listed(T object) {
    Ref cached = find(object.meta.key);
    const bool same = cached && *cached == object;
    listed_.insert(same ? std::move(cached) : std::make_shared<const T>(std::move(object)));
  }

  void finish_relist(std::uint64_t version) {
    // The list covers every write recorded before it began, whatever the versions say: they go
    // backwards when etcd is restored.
    std::erase_if(unconfirmed_, [&](const auto& write) {
      return write.first <= version || write.second.relist != relists_;
    });
    for (const auto& [written, write] : unconfirmed_) {
      if (Ref cached = find(write.key)) {
        listed_.erase(cached);
        listed_.insert(std::move(cached));
      }
    }
    position_ = version;
    const Objects before = std::exchange(objects_, std::exchange(listed_, {}));
    by_owner_.clear();
    for (const Ref& object : objects_) index(object);
    report_changes_since(before);
  }

 private:
  struct ByKey {
    using is_transparent = void;
    bool operator()(const Ref& a, const Ref& b) const { return a->meta.key < b->meta.key; }
    bool operator()(const Ref& a, const Key& key) const { return a->meta.key < key; }
    bool operator()(const Key& key, const Ref& b) const { return key < b->meta.key; }
  };
  struct ByOwner {
    using is_transparent = void;
    bool operator()(const Ref& a, const Ref& b) const {
      return std::tie(a->owner, a->meta.key) < std::tie(b->owner, b->meta.key);
    }
    bool operator()(const Ref& a, const Key& owner) const { return a->owner < owner; }
    bool operator()(const Key& owner, const Ref& b) const { return owner < b->owner; }
  };
  struct Write {
    Key key;
    std::uint64_t relist = 0;
  };
  using Objects = std::set<Ref, ByKey>;

  [[nodiscard]] std::uint64_t version_of(const Key& key) const {
    const Ref cached = find(key);
    return cached ? cached->meta.version : 0;
  }

  void index(const Ref& object) {
    if constexpr (Owned<T>) {
      if (!object->owner.name.empty()) by_owner_.insert(object);
    }
  }

  void unlink(const Ref& object) {
    objects_.erase(object);
    if constexpr (Owned<T>) by_owner_.erase(object);
  }

  void put(T object) {
    const Ref old = find(object.meta.key);
    if (old && *old == object) return;
    if (old) unlink(old);
    const Ref now = std::make_shared<const T>(std::move(object));
    objects_.insert(now);
    index(now);
    on_change_(old.get(), now.get());
  }

  void erase(const Key& key) {
    const Ref old = find(key);
    if (!old) return;
    unlink(old);
    on_change_(old.get(), nullptr);
  }

  void report_changes_since(const Objects& before) {
    for (const Ref& old : before) {
      const Ref now = find(old->meta.key);
      if (!now || *now != *old) on_change_(old.get(), now.get());
    }
    for (const Ref& now : objects_) {
      if (!before.contains(now)) on_change_(nullptr, now.get());
    }
  }

  OnChange on_change_;
  Objects objects_;
  std::set<Ref, ByOwner> by_owner_;
  Objects listed_;
  // Recorded writes above the position, by version.
  std::map<std::uint64_t, Write> unconfirmed_;
  std::uint64_t position_ = 0;
  std::uint64_t relists_ = 0;
};

}  // namespace rayway::kube
