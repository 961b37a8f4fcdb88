#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "kube/managed.hpp"
#include "kube/store.hpp"
#include "plan/cluster/plan.hpp"
#include "ray/testing.hpp"

// Runs the plan as the controller does, against a model API server, through storms of faults.
// The model assumes that a late create does not outlast a later one of the same name, and that one
// from a killed operator lands by the end of its successor's first pass. After a scale-down it
// must land before the successor's list: nothing else could tell which places it fills.
namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;
using ray::testing::merged;
using ray::testing::yaml;
using Kind = Outcome::Kind;

// One kind of object in the API server, and the operator's cache of it.
template <class T>
class Table {
 public:
  std::map<std::string, json::value> live;
  std::optional<kube::Store<T>> cache;

  T put(json::value object) {
    object.at("metadata").as_object()["resourceVersion"] = std::to_string(++version_);
    T seen = T::read(object);
    live[seen.meta.key.name] = std::move(object);
    log_.emplace_back(seen, false);
    return seen;
  }

  T patch(const std::string& name, const json::value& changes) {
    return put(merged(live.at(name), changes));
  }

  void erase(const std::string& name) {
    put(live.at(name));
    log_.back().second = true;
    live.erase(name);
  }

  void deliver(std::size_t count = SIZE_MAX) {
    for (; count > 0 && delivered_ < log_.size(); --count, ++delivered_) {
      const auto& [object, deleted] = log_[delivered_];
      deleted ? cache->remove(object.meta) : cache->apply(object);
    }
  }

  void relist() {
    cache.emplace([](const T*, const T*) {});
    cache->begin_relist();
    for (const auto& [name, object] : live) cache->add_listed(T::read(object));
    cache->finish_relist(version_);
    delivered_ = log_.size();
  }

  [[nodiscard]] std::vector<T> all() const {
    std::vector<T> objects;
    objects.reserve(live.size());
    for (const auto& [name, object] : live) objects.push_back(T::read(object));
    return objects;
  }

 private:
  std::uint64_t version_ = 0;
  std::vector<std::pair<T, bool>> log_;
  std::size_t delivered_ = 0;
};

class World {
 public:
  explicit World(unsigned seed) : random_(seed), hosts_(1 + (seed % 3)) {
    clusters_.put(
        ray::testing::manifest({.spec = "{upgradeStrategy: {type: Recreate}}",
                                .worker = std::format("{{replicas: 2, numOfHosts: {}}}", hosts_)}));
    restart();
  }

  void storm() {
    faulty_ = true;
    for (int step = 0; step < 40; ++step) {
      now_ += base::Duration(pick(600));
      if (chance(25)) edit_spec();
      if (chance(60)) disturb_a_pod();
      if (chance(10)) land_late_creates();
      if (chance(60)) clusters_.deliver();
      if (chance(20)) pods_.deliver(pick(12));
      if (chance(50)) services_.deliver();
      if (reconcile(); killed_) restart();
    }
  }

  void calm() {
    faulty_ = false;
    land_late_creates();
    for (int quiet = 0, round = 0; quiet < 2; ++round) {
      ASSERT_LT(round, 40) << "no convergence\n" << history_;
      for (const ray::Pod& pod : pods_.all()) {
        if (pod.meta.terminating) pods_.erase(pod.name());
        if (!pod.meta.terminating && pod.phase == ray::Pod::Phase::pending) start(pod);
      }
      clusters_.deliver();
      pods_.deliver();
      services_.deliver();
      const int before = requests_;
      const auto wake = reconcile();
      quiet = requests_ == before && !wake ? quiet + 1 : 0;
      now_ = requests_ == before ? wake.value_or(now_ + 1h) : now_ + 10ms;
    }
    expect_converged();
    for (const auto& [name, pod] : pods_.live) spent_names_.insert(name);
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  bool chance(std::size_t percent) { return pick(100) < percent; }
  bool fault(std::size_t percent) { return faulty_ && chance(percent); }
  void note(const std::string& text) { history_ += text + "\n"; }

  void edit_spec() {
    json::value cluster = clusters_.live.at("c");
    json::object& spec = cluster.at("spec").as_object();
    json::object& group = spec["workerGroupSpecs"].at(0).as_object();
    if (spec["suspend"] == true || chance(20)) {
      spec["suspend"] = spec["suspend"] != true;
    } else if (chance(15)) {
      spec["rayVersion"] = std::format("2.54.{}", pick(3));
    } else {
      const std::int64_t before = group["replicas"].as_int64();
      group["replicas"] = static_cast<std::int64_t>(pick(5));
      scaled_down_ = scaled_down_ || group["replicas"].as_int64() < before;
      json::array& names =
          base::object_at(group, "scaleStrategy")["workersToDelete"].emplace_array();
      if (!pods_.live.empty() && chance(30)) names.emplace_back(any_pod().name());
    }
    note(std::format("edit: replicas {}, suspend {}, version {}", base::to_text(group["replicas"]),
                     base::to_text(spec["suspend"]), base::to_text(spec["rayVersion"])));
    ++cluster.at_pointer("/metadata/generation").as_int64();
    clusters_.put(std::move(cluster));
  }

  ray::Pod any_pod() {
    return ray::Pod::read(std::next(pods_.live.begin(), pick(pods_.live.size()))->second);
  }

  void start(const ray::Pod& pod) {
    static const json::value running =
        yaml("{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}");
    pods_.patch(pod.name(), running);
  }

  ray::Pod terminate(const std::string& name) {
    return pods_.patch(name,
                       {{"metadata", {{"deletionTimestamp", base::format_time(now_ + 30s)}}}});
  }

  // A terminating pod stays stuck until it is picked again.
  void disturb_a_pod() {
    if (pods_.live.empty()) return;
    const ray::Pod pod = any_pod();
    note("disturb " + pod.name());
    if (pod.meta.terminating) {
      pods_.erase(pod.name());
    } else if (pod.phase == ray::Pod::Phase::pending && chance(60)) {
      start(pod);
    } else if (chance(50)) {
      pods_.patch(pod.name(), yaml("{status: {phase: Failed}}"));
    } else {
      terminate(pod.name());
      if (chance(50)) pods_.erase(pod.name());
    }
  }

  void restart() {
    note("start");
    killed_ = false;
    if (scaled_down_) land_late_creates();
    scaled_down_ = false;
    memory_ = {};
    clusters_.relist();
    pods_.relist();
    services_.relist();
    if (late_.empty()) return;
    reconcile();
    land_late_creates();
    pods_.deliver();
    if (killed_) restart();
  }

  void land_late_creates() {
    while (!late_.empty()) store_pod(late_.begin()->second);
  }

  ray::Pod store_pod(json::value body) {
    const ray::Pod pod =
        pods_.put(merged(std::move(body), {{"metadata",
                                            {{"uid", std::format("uid-{}", random_())},
                                             {"creationTimestamp", base::format_time(now_)}}}}));
    note("stored " + pod.name());
    late_.erase(pod.name());
    EXPECT_FALSE(spent_names_.contains(pod.name())) << "a name is reused\n" << history_;
    EXPECT_LE(std::ranges::count_if(pods_.all(), is_possibly_running_head), 1) << "two heads\n"
                                                                               << history_;
    return pod;
  }

  static bool is_possibly_running_head(const ray::Pod& pod) {
    return pod.type == ray::NodeType::head && pod.phase != ray::Pod::Phase::finished;
  }

  // Creates that are still on their way count, since they will land.
  void expect_room_for(const ray::Pod& next, const ray::Cluster& cluster) {
    std::vector<ray::Pod> pods = pods_.all();
    for (const auto& [name, body] : late_) pods.push_back(ray::Pod::read(body));
    const auto replica = [](const ray::Pod& pod) {
      return pod.replica_name.empty() ? pod.name() : pod.replica_name;
    };
    std::set<std::string> replicas;
    for (const ray::Pod& pod : pods) {
      if (pod.type == ray::NodeType::worker && !pod.meta.terminating) replicas.insert(replica(pod));
    }
    if (next.type != ray::NodeType::worker || !replicas.insert(replica(next)).second) return;
    EXPECT_LE(std::ssize(replicas), ray::ClusterSpec(cluster).workers().at(0).replicas)
        << "a surplus worker\n"
        << history_;
  }

  Kind create_pod(const Action& action, const ray::Cluster& cluster) {
    const json::value body = action.body;
    Kind failure = Kind::refused;
    if (!pods_.live.contains(action.name) && !fault(15)) {
      expect_room_for(ray::Pod::read(body), cluster);
      failure = Kind::unknown;
      if (fault(15)) {
        late_[action.name] = body;
      } else if (const ray::Pod pod = store_pod(body); !fault(25)) {
        pods_.cache->record_write(pod);
        return Kind::done;
      }
    }
    // After any error the controller reads the pod, which can fail too.
    if (fault(60)) return Kind::unknown;
    if (!pods_.live.contains(action.name)) return failure;
    pods_.cache->record_write(ray::Pod::read(pods_.live.at(action.name)));
    return Kind::needless;
  }

  Kind remove_pod(const Action& action) {
    if (fault(15)) return Kind::refused;
    const auto found = pods_.live.find(action.name);
    if (found == pods_.live.end() ||
        found->second.at("metadata").at("uid") != action.body.at("preconditions").at("uid")) {
      return Kind::needless;
    }
    const ray::Pod pod = terminate(action.name);
    if (pod.phase != ray::Pod::Phase::running) pods_.erase(action.name);
    if (fault(15)) return Kind::unknown;
    pods_.cache->record_write(pod);
    return Kind::done;
  }

  Kind write_service(const Action& action) {
    EXPECT_EQ(action.verb, Action::Verb::create) << "nothing here edits a Service";
    if (fault(15)) return Kind::refused;
    if (!services_.live.contains(action.name)) services_.put(kube::with_record(action.body));
    if (fault(15)) return Kind::unknown;
    services_.cache->record_write(ray::Child::read(services_.live.at(action.name)));
    return Kind::done;
  }

  Kind perform(const Action& action, const ray::Cluster& cluster) {
    ++requests_;
    if (action.resource == kube::services) return write_service(action);
    return action.verb == Action::Verb::create ? create_pod(action, cluster) : remove_pod(action);
  }

  // Requests run side by side, so one may still be sent after another of its subject has failed.
  bool apply(const std::vector<Action>& actions, const ray::Cluster& cluster) {
    static constexpr std::array words{"done", "needless", "refused", "unknown"};
    std::vector<Outcome> outcomes(actions.size());
    std::set<std::string> failed;
    for (std::size_t i = 0; i < actions.size() && !killed_; ++i) {
      if (failed.contains(actions[i].subject) && chance(50)) continue;
      outcomes[i] = {perform(actions[i], cluster), "a fault"};
      note(std::format("{}: {} {}", actions[i].subject, actions[i].name,
                       words.at(std::to_underlying(outcomes[i].kind))));
      if (outcomes[i].failed()) failed.insert(actions[i].subject);
      killed_ = fault(3);
    }
    remember(memory_, actions, outcomes, now_);
    return failed.empty();
  }

  bool write_status(const ray::Cluster& cluster, const ray::ClusterStatus& status) {
    ++requests_;
    json::value live = clusters_.live.at("c");
    if (fault(10) || kube::read_meta(live).version != cluster.meta.version) return false;
    live.as_object()["status"] = status.to_json();
    const ray::Cluster written = clusters_.put(std::move(live));
    const bool lost = fault(15);
    note(std::format("status: epoch {}{}", status.last_update_time, lost ? ", reply lost" : ""));
    if (!lost) clusters_.cache->record_write(written);
    killed_ = fault(3);
    return !lost;
  }

  std::optional<base::Time> reconcile() {
    const kube::Key key{"ns", "c"};
    const auto cluster = clusters_.cache->find(key);
    Plan next = plan(*cluster, {},
                     {.pods = pods_.cache->owned_by(key),
                      .services = services_.cache->owned_by(key),
                      .memory = memory_},
                     now_);
    memory_ = std::move(next.memory);
    if ((!next.status || write_status(*cluster, *next.status)) &&
        apply(next.prerequisites, *cluster)) {
      apply(next.actions, *cluster);
    }
    return next.wake;
  }

  void expect_converged() {
    const ray::Cluster cluster = clusters_.all().at(0);
    const ray::ClusterSpec spec(cluster);
    const bool suspended = spec["suspend"].is_true();
    const std::int64_t replicas = suspended ? 0 : spec.workers().at(0).replicas;
    std::map<std::int32_t, std::set<std::int32_t>> hosts;
    for (const ray::Pod& pod : pods_.all()) {
      EXPECT_TRUE(pod.ready) << history_;
      if (pod.replica_index) hosts[*pod.replica_index].insert(pod.host_index);
    }
    EXPECT_EQ(std::ssize(pods_.live), suspended ? 0 : 1 + (replicas * hosts_)) << history_;
    EXPECT_EQ(std::ssize(hosts), replicas) << history_;
    for (const auto& [index, present] : hosts) EXPECT_EQ(std::ssize(present), hosts_) << history_;
    EXPECT_EQ(cluster.status.state, suspended ? "suspended" : "ready");
    EXPECT_EQ(cluster.status.conditions.is_true("Ready"), !suspended);
    EXPECT_EQ(cluster.status.observed_generation, cluster.generation);
  }

  std::mt19937 random_;
  std::int64_t hosts_;
  base::Time now_{std::chrono::sys_days{2030y / 1 / 1}};
  Table<ray::Cluster> clusters_;
  Table<ray::Pod> pods_;
  Table<ray::Child> services_;
  std::map<std::string, json::value> late_;
  // Of pods that ran in a converged cluster.
  std::set<std::string> spent_names_;
  Memory memory_;
  bool faulty_ = false;
  bool killed_ = false;
  bool scaled_down_ = false;
  int requests_ = 0;
  std::string history_;
};

TEST(Simulation, NoFaultMakesASecondHeadOrASurplusWorkerAndTheClusterComesToRest) {
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    World world(seed);
    for (int round = 0; round < 3 && !HasFailure(); ++round) {
      world.storm();
      world.calm();
    }
  }
}

}  // namespace
}  // namespace rayway::plan::cluster
