#include "plan/cluster/census.hpp"

namespace rayway::plan::cluster {

bool belongs_to(const kube::Meta& child, const ray::Cluster& cluster) {
  return child.controller_uid.empty() || child.controller_uid == cluster.meta.uid;
}

Census Census::take(const ray::Cluster& cluster, const Refs<ray::Pod>& pods) {
  Census census;
  census.names.reserve(pods.size());
  for (const auto& pod : pods) {
    census.names.insert(pod->name());
    if (pod->type == ray::NodeType::other) continue;
    const bool head = pod->type == ray::NodeType::head;
    const bool ours = belongs_to(pod->meta, cluster);
    if (ours && !pod->meta.terminating) {
      (head ? census.heads : census.workers[pod->group]).push_back(pod.get());
      continue;
    }
    if (ours) census.terminating.push_back(pod.get());
    if (head && pod->phase != ray::Pod::Phase::finished)
      census.lingering_heads.push_back(pod.get());
  }
  return census;
}

const Pods& Census::group(std::string_view name) const {
  static const Pods none;
  const auto found = workers.find(name);
  return found == workers.end() ? none : found->second;
}

Pods Census::all_workers() const {
  Pods all;
  for (const auto& [name, pods] : workers) all.append_range(pods);
  return all;
}

std::size_t Census::size() const {
  return heads.size() + all_workers().size() + terminating.size();
}

}  // namespace rayway::plan::cluster
