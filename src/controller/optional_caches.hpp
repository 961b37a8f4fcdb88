#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "io/task.hpp"
#include "plan/cluster/plan.hpp"

namespace rayway::controller {

// A child often goes because its cluster or namespace did, and that news comes on another watch.
inline constexpr base::Duration removal_delay = std::chrono::milliseconds(150);

// The children of RayClusters whose kinds the API server may lack, or the operator may not be
// allowed to list: NetworkPolicies, disruption budgets, Routes and Certificates. Only a cluster
// that uses one waits for it.
class OptionalCaches {
 public:
  using OnChange = std::function<void(const kube::Key& cluster, base::Duration delay)>;

  // `on_state` is called when a kind has been listed, or the reason why not has changed.
  OptionalCaches(client::Api& api, const std::vector<std::string>& namespaces,
                 const OnChange& on_change, const std::function<void()>& on_state);
  ~OptionalCaches();
  OptionalCaches(const OptionalCaches&) = delete;
  OptionalCaches& operator=(const OptionalCaches&) = delete;

  // Until cancelled.
  io::Task<> run();
  // Told of each cluster, so that cert-manager is looked for only once one needs it.
  void notice(const ray::Cluster& cluster);

  void observe(const kube::Key& cluster, plan::cluster::Observed& observed) const;
  void record_write(const kube::Resource& resource, base::JsonView reply);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::controller
