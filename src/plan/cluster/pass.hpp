#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "plan/cluster/census.hpp"
#include "plan/cluster/plan.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::plan::cluster {

// Enough to keep the API server busy for a fraction of a second.
inline constexpr std::size_t max_actions_per_pass = 256;
// As text. Each new pod is held as a tree, several times the size, until the pass ends.
inline constexpr std::size_t max_pod_bytes_per_pass = 512UZ * 1024;

inline constexpr std::string_view head_noun = "HeadPod";
inline constexpr std::string_view worker_noun = "WorkerPod";

inline bool concerns_pods(const Failure& failure) {
  return failure.noun == head_noun || failure.noun == worker_noun;
}

// The facts that each policy reads, and the plan that they build up together.
class Pass {
 public:
  Pass(const ray::Cluster& subject, const ray::Settings& operator_settings, const Observed& seen,
       base::Time time);

  const ray::Cluster& cluster;
  const ray::Settings& settings;
  const Observed& observed;
  const base::Time now;
  const ray::ClusterSpec spec;
  const Census census;
  // The live head Service, if any, and its name or the name it will get.
  const ray::Child* const head_service;
  const std::string head_service_name;

  Plan plan;
  std::size_t pod_bytes = 0;
  // What the spec asks for and the operator cannot do.
  std::vector<std::string> unapplied;
  // The conditions of optional features, by type; one without a value is removed.
  std::map<std::string_view, std::optional<kube::Condition>> conditions;
  // Why no pod can be made now.
  const Failure* blocker = nullptr;
  // The same, where nothing has failed: a reason and a message for the condition Ready.
  struct Hold {
    std::string reason;
    std::string message;
  };
  std::optional<Hold> hold;
  // Pods from an earlier spec are being replaced.
  bool recreating = false;
  // See epoch.hpp: a create is outstanding, or a name of this epoch has been used.
  bool holds_epoch = false;
  bool wants_new_epoch = false;

  // The failure, if `subject` has one; asking keeps it on record.
  const Failure* failure_of(const std::string& subject);
  // Whether `subject` may be tried now. If not, the next pass is set for when it may.
  bool may_try(const std::string& subject);
  [[nodiscard]] bool has_room() const {
    return plan.actions.size() < max_actions_per_pass && pod_bytes < max_pod_bytes_per_pass;
  }

  void add(Action action);
  void add_prerequisite(Action action);
  void remove_pod(const ray::Pod& pod, std::string why);
  void annotate_pod(const ray::Pod& pod, json::object annotations);
  void wake_at(base::Time time);

  // Forgets the failures of actions that are no longer wanted.
  void drop_obsolete_failures();

 private:
  std::set<std::string, std::less<>> subjects_;
};

}  // namespace rayway::plan::cluster
