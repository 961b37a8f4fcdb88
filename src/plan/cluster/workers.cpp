#include <algorithm>
#include <utility>

#include "plan/cluster/creation.hpp"
#include "plan/cluster/draining.hpp"
#include "plan/cluster/epoch.hpp"
#include "plan/cluster/policies.hpp"
#include "plan/cluster/replicas.hpp"
#include "plan/cluster/rolling.hpp"

namespace rayway::plan::cluster {
namespace {

using Names = std::unordered_set<std::string_view>;

// The list is the autoscaler's to empty, so names of pods that have gone are normal.
Names workers_to_delete(const ray::ClusterSpec& spec) {
  Names names;
  for (const ray::Group& group : spec.workers()) {
    for (const base::JsonView name : group.spec["scaleStrategy"]["workersToDelete"].items()) {
      names.insert(name.text());
    }
  }
  return names;
}

class GroupPlanner {
 public:
  GroupPlanner(Pass& pass, const ray::Group& group, const Names& to_delete)
      : pass_(pass),
        group_(group),
        to_delete_(to_delete),
        hosts_(pass.settings.index_workers ? std::max<std::int64_t>(group.hosts, 1) : 1),
        wanted_(group.wanted_pods() / hosts_),
        prefix_(ray::worker_pod_prefix(pass.cluster.meta.key.name, group.name)),
        namer_(pass.cluster, group.name),
        maker_(pass, group),
        kept_(gather_replicas(pass.census.group(group.name), hosts_)) {}

  void run() {
    if (std::ranges::any_of(kept_,
                            [&](const Replica& replica) { return is_of_this_epoch(replica); })) {
      pass_.wants_new_epoch = true;
    }
    survey_places();
    std::erase_if(kept_, [&](const Replica& replica) { return remove_if_unfit(replica); });
    remove_surplus();
    leaving_ += roll(pass_, group_, kept_, leaving_);
    finish_replicas();
    add_replicas();
  }

 private:
  [[nodiscard]] std::string pod_name(std::int64_t index, std::int64_t host) const {
    return prefix_ + namer_.suffix((index * hosts_) + host);
  }

  [[nodiscard]] bool is_of_this_epoch(const Replica& replica) const {
    const ray::Pod& pod = *replica.pods.front();
    return replica.index &&
           pod.name().ends_with(namer_.suffix((*replica.index * hosts_) + pod.host_index));
  }

  [[nodiscard]] bool is_used(const std::string& name) const {
    return pass_.census.names.contains(name) || to_delete_.contains(name);
  }

  [[nodiscard]] std::vector<std::int64_t> missing_hosts(const Replica& replica) const {
    std::vector<bool> present(hosts_);
    for (const ray::Pod* pod : replica.pods) {
      if (pod->host_index >= 0 && pod->host_index < hosts_) present[pod->host_index] = true;
    }
    std::vector<std::int64_t> missing;
    for (std::int64_t host = 0; host < hosts_; ++host) {
      if (!present[host]) missing.push_back(host);
    }
    return missing;
  }

  [[nodiscard]] bool can_name(std::int64_t index, const std::vector<std::int64_t>& hosts) const {
    return std::ranges::none_of(hosts, [&](auto host) { return is_used(pod_name(index, host)); });
  }

  // Making it was interrupted; a replica of an earlier epoch that is short has lost a host.
  [[nodiscard]] bool is_unfinished(const Replica& replica) const {
    return std::cmp_less(replica.pods.size(), hosts_) && !replica.name.empty() && replica.index &&
           is_of_this_epoch(replica) && can_name(*replica.index, missing_hosts(replica));
  }

  void remove(const Replica& replica, const std::string& why) {
    for (const ray::Pod* pod : replica.pods) pass_.remove_pod(*pod, why);
  }

  void drain(const Replica& replica, const std::string& why) {
    for (const ray::Pod* pod : replica.pods) retire(pass_, *pod, why);
  }

  bool remove_if_unfit(const Replica& replica) {
    const auto is_listed = [&](const ray::Pod* pod) { return to_delete_.contains(pod->name()); };
    const auto dead = std::ranges::find_if(replica.pods, &ray::Pod::dead);
    const auto drains = [](const ray::Pod* pod) { return pod->drain_deadline.has_value(); };
    if (std::ranges::any_of(replica.pods, drains)) {
      drain(replica, "its replica has begun to drain");
    } else if (group_.suspended) {
      drain(replica, "its group is suspended");
    } else if (std::ranges::any_of(replica.pods, is_listed)) {
      drain(replica, "listed in workersToDelete");
    } else if (dead != replica.pods.end() && may_replace(pass_, **dead)) {
      remove(replica, (hosts_ > 1 ? (*dead)->name() : "it") + " " + (*dead)->obstacle.message);
    } else if (std::cmp_not_equal(replica.pods.size(), hosts_) && !is_unfinished(replica)) {
      remove(replica, "its replica does not have numOfHosts pods");
    } else {
      return false;
    }
    ++leaving_;
    return true;
  }

  void remove_surplus() {
    if (std::cmp_less_equal(kept_.size(), wanted_)) return;
    rank_replicas(kept_);
    remove_latecomers();
    // Only the autoscaler knows which workers are idle.
    if (pass_.spec.autoscales() && !pass_.settings.delete_unnamed_surplus) return;
    for (; std::cmp_greater(kept_.size(), wanted_); kept_.pop_back()) {
      drain(kept_.back(), "scaling down");
      ++leaving_;
    }
  }

  // A create sent by an operator that has since died can land after its place was filled again.
  void remove_latecomers() {
    std::unordered_set<std::int64_t> filled;
    leaving_ += std::erase_if(kept_, [&](const Replica& replica) {
      const bool late = replica.index && !filled.insert(*replica.index).second &&
                        replica.pods.front()->phase == ray::Pod::Phase::pending;
      if (late) remove(replica, "another pod has its place");
      return late;
    });
  }

  // Finds the places that hold a pod, and those that may hold one unseen.
  void survey_places() {
    for (const Replica& replica : kept_) {
      if (replica.index) taken_.insert(*replica.index);
    }
    for (const auto& [name, doubt] : pass_.plan.memory.doubts) {
      if (doubt.group != group_.name || !doubt.replica_index) continue;
      if (taken_.insert(*doubt.replica_index).second) doubted_.push_back(*doubt.replica_index);
    }
  }

  void finish_replicas() {
    // Under a quota that fits only some hosts it waits, where tearing it down would be a loop.
    if (std::ranges::any_of(kept_,
                            [&](const Replica& replica) { return is_unfinished(replica); })) {
      pass_.holds_epoch = true;
    }
    const std::int64_t others = leaving_ + std::ssize(doubted_);
    if (others > 0 && std::ssize(kept_) + others > wanted_) return;
    for (const Replica& replica : kept_) {
      if (is_unfinished(replica) && maker_.begin_replica()) {
        make(replica.index.value_or(0), missing_hosts(replica));
      }
    }
  }

  void add_replicas() {
    // A replacement is made once the delete has gone through, so a refused one adds no pod.
    std::int64_t missing = wanted_ - std::ssize(kept_) - leaving_;
    // Places in doubt come before lower ones, and are left alone if they are too many.
    if (std::cmp_greater(doubted_.size(), missing)) return;
    for (const std::int64_t index : doubted_) add(index);
    missing -= std::ssize(doubted_);
    for (std::int64_t index = 0; missing > 0; ++index) {
      if (taken_.contains(index)) continue;
      --missing;
      if (!add(index)) return;
    }
  }

  // False when no more can be made in this pass.
  bool add(std::int64_t index) {
    const std::vector<std::int64_t> all_hosts = missing_hosts({});
    if (!can_name(index, all_hosts)) {
      pass_.wants_new_epoch = true;
      return true;
    }
    if (!maker_.begin_replica()) return false;
    make(index, all_hosts);
    return true;
  }

  void make(std::int64_t index, const std::vector<std::int64_t>& hosts) {
    json::object labels;
    labels[pass_.settings.index_workers ? ray::label::replica_index : ray::label::worker_index] =
        std::to_string(index);
    for (const std::int64_t host : hosts) {
      // The next pass finishes it.
      if (!pass_.has_room()) return;
      if (hosts_ > 1) {
        labels[ray::label::replica_name] =
            group_.name.substr(0, max_replica_stem) + "-" + namer_.suffix(index * hosts_);
        labels[ray::label::host_index] = std::to_string(host);
      }
      maker_.make(pod_name(index, host), labels);
    }
  }

  // Leaves room for the suffix in a label.
  static constexpr std::size_t max_replica_stem = 57;

  Pass& pass_;
  const ray::Group& group_;
  const Names& to_delete_;
  std::int64_t hosts_;
  std::int64_t wanted_;
  std::string prefix_;
  PodNamer namer_;
  PodMaker maker_;
  std::vector<Replica> kept_;
  std::unordered_set<std::int64_t> taken_;
  std::vector<std::int64_t> doubted_;
  std::int64_t leaving_ = 0;
};

}  // namespace

void plan_workers(Pass& pass) {
  const Names to_delete = workers_to_delete(pass.spec);
  Names groups;
  for (const ray::Group& group : pass.spec.workers()) {
    groups.insert(group.name);
    GroupPlanner(pass, group, to_delete).run();
  }
  for (const auto& [group, pods] : pass.census.workers) {
    if (groups.contains(group)) continue;
    for (const ray::Pod* pod : pods) retire(pass, *pod, "its group was removed");
  }
}

}  // namespace rayway::plan::cluster
