#include "kube/store.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace rayway::kube {
namespace {

struct Thing {
  Meta meta;
  Key owner;
  bool operator==(const Thing&) const = default;
};
using Things = std::map<std::string, Thing>;

Thing thing(const std::string& name, std::uint64_t version, const std::string& owner = "o") {
  return {.meta = {.key = {"ns", name}, .version = version}, .owner = {"ns", owner}};
}

// A store, and a copy of it that is kept only from what it notifies.
struct Mirrored {
  Things mirror;
  int changes = 0;
  Store<Thing> store{[this](const Thing* old, const Thing* now) {
    ++changes;
    const std::string name = (old != nullptr ? old : now)->meta.key.name;
    EXPECT_EQ(old != nullptr, mirror.contains(name));
    EXPECT_TRUE(old == nullptr || *old == mirror[name]);
    mirror.erase(name);
    if (now != nullptr) mirror[name] = *now;
  }};

  void relist(const Things& things, std::uint64_t version) {
    store.begin_relist();
    finish_relist(things, version);
  }
  void finish_relist(const Things& things, std::uint64_t version) {
    for (const auto& [name, listed] : things) store.add_listed(listed);
    store.finish_relist(version);
  }
  [[nodiscard]] std::uint64_t version(const std::string& name) const {
    const auto found = store.find({"ns", name});
    return found ? found->meta.version : 0;
  }
};

TEST(Store, ALateReplyDoesNotResurrectADeletedObject) {
  Mirrored cache;
  cache.store.apply(thing("a", 5));
  cache.store.remove(thing("a", 6).meta);
  cache.store.record_write(thing("a", 5));
  EXPECT_EQ(cache.store.size(), 0);
}

TEST(Store, EventsOlderThanARecordedWriteAreIgnored) {
  Mirrored cache;
  cache.store.record_write(thing("a", 9));
  cache.store.apply(thing("a", 7));
  cache.store.remove(thing("a", 8).meta);
  cache.store.apply(thing("a", 9));
  EXPECT_EQ(cache.version("a"), 9);
  EXPECT_EQ(cache.changes, 1);
}

TEST(Store, AWriteThatTheWatchPassesOverIsDropped) {
  Mirrored cache;
  cache.store.record_write(thing("unselected", 9));
  cache.store.advance(8);
  EXPECT_EQ(cache.store.size(), 1);
  cache.store.advance(9);
  EXPECT_EQ(cache.store.size(), 0);
}

TEST(Store, ARelistReportsOnlyChangesAndKeepsNewerWrites) {
  Mirrored cache;
  cache.relist({{"same", thing("same", 1)}, {"gone", thing("gone", 2)}}, 2);
  cache.store.begin_relist();
  cache.store.record_write(thing("mine", 9));
  cache.changes = 0;
  cache.finish_relist({{"same", thing("same", 1)}}, 8);
  EXPECT_EQ(cache.mirror, (Things{{"same", thing("same", 1)}, {"mine", thing("mine", 9)}}));
  EXPECT_EQ(cache.changes, 1);
}

TEST(Store, FollowsARestoredEtcd) {
  Mirrored cache;
  cache.relist({{"a", thing("a", 100)}}, 100);
  cache.store.record_write(thing("lost", 101));
  cache.relist({{"a", thing("a", 10)}}, 10);
  cache.store.record_write(thing("b", 11));
  EXPECT_EQ(cache.mirror, (Things{{"a", thing("a", 10)}, {"b", thing("b", 11)}}));
}

// A server whose events, replies and lists reach the cache late and in any interleaving.
class Race {
 public:
  explicit Race(unsigned seed) : random_(seed) {}

  void step() {
    const auto choice = random_() % 10;
    if (choice < 3) write();
    if (choice >= 3 && choice < 6) deliver_event();
    if (choice >= 6 && choice < 9) deliver_reply();
    if (choice == 9) listing_ ? finish_relist() : begin_relist();
    for (const auto& [name, known] : known_) {
      ASSERT_EQ(cache_.version(name), known.deleted ? 0 : known.object.meta.version) << name;
    }
  }

  void settle() {
    if (listing_) finish_relist();
    while (!events_.empty()) deliver_event();
    while (!replies_.empty()) deliver_reply();
    ASSERT_EQ(cache_.mirror, server_);
    for (const char* owner : {"0", "1"}) {
      std::vector<Thing> expected;
      std::vector<Thing> indexed;
      for (const auto& [name, object] : server_) {
        if (object.owner.name == owner) expected.push_back(object);
      }
      for (const auto& object : cache_.store.owned_by({"ns", owner})) indexed.push_back(*object);
      ASSERT_EQ(indexed, expected);
    }
  }

 private:
  struct Event {
    Thing object;
    bool deleted = false;
  };

  // The cache must show the newest state that it has been told of.
  void learn(const Event& event) {
    Event& known = known_[event.object.meta.key.name];
    if (event.object.meta.version >= known.object.meta.version) known = event;
  }

  void write() {
    const std::string name = std::to_string(random_() % 4);
    const Event event{thing(name, ++version_, std::to_string(random_() % 2)),
                      server_.erase(name) == 1 && random_() % 2 == 0};
    events_.push_back(event);
    if (event.deleted) return;
    server_[name] = event.object;
    if (random_() % 2 == 0) replies_.push_back(event.object);
  }

  void deliver_event() {
    if (listing_ || events_.empty()) return;
    const Event event = events_.front();
    events_.pop_front();
    event.deleted ? cache_.store.remove(event.object.meta) : cache_.store.apply(event.object);
    learn(event);
  }

  void deliver_reply() {
    if (replies_.empty()) return;
    std::swap(replies_[random_() % replies_.size()], replies_.back());
    cache_.store.record_write(replies_.back());
    learn({replies_.back()});
    replies_.pop_back();
  }

  void begin_relist() {
    cache_.store.begin_relist();
    listing_ = true;
    snapshot_ = server_;
    snapshot_version_ = version_;
  }

  void finish_relist() {
    cache_.finish_relist(snapshot_, snapshot_version_);
    listing_ = false;
    for (; !events_.empty() && events_.front().object.meta.version <= snapshot_version_;
         events_.pop_front()) {
      learn(events_.front());
    }
  }

  std::mt19937 random_;
  Mirrored cache_;
  Things server_;
  std::uint64_t version_ = 0;
  std::deque<Event> events_;
  std::vector<Thing> replies_;
  std::map<std::string, Event> known_;
  bool listing_ = false;
  Things snapshot_;
  std::uint64_t snapshot_version_ = 0;
};

TEST(Store, ShowsTheNewestStateItWasToldOfInAnyInterleaving) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Race race(seed);
    for (int step = 0; step < 200 && !HasFailure(); ++step) race.step();
    race.settle();
  }
}

}  // namespace
}  // namespace rayway::kube
