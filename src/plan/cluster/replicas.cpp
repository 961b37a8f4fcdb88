#include "plan/cluster/replicas.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace rayway::plan::cluster {

std::vector<Replica> gather_replicas(const Pods& pods, std::int64_t hosts) {
  std::vector<Replica> replicas;
  std::map<std::string_view, std::size_t> positions;
  for (const ray::Pod* pod : pods) {
    const std::string_view name = hosts > 1 ? pod->replica_name : std::string_view();
    auto [position, is_new] = positions.try_emplace(name, replicas.size());
    if (is_new ||
        (name.empty() && std::cmp_greater_equal(replicas[position->second].pods.size(), hosts))) {
      position->second = replicas.size();
      replicas.push_back({.name = name, .index = pod->replica_index});
    }
    replicas[position->second].pods.push_back(pod);
  }
  return replicas;
}

void rank_replicas(std::vector<Replica>& replicas) {
  std::ranges::stable_sort(replicas, {}, [](const Replica& replica) {
    const auto any = [&](auto is) { return std::ranges::any_of(replica.pods, is); };
    return std::tuple(any([](const ray::Pod* pod) { return !pod->ready; }),
                      any([](const ray::Pod* pod) { return pod->node.empty(); }), replica.index,
                      replica.pods.front()->created);
  });
}

}  // namespace rayway::plan::cluster
