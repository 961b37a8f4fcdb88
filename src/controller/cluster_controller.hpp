#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "controller/applier.hpp"
#include "controller/caches.hpp"
#include "controller/event_sender.hpp"
#include "controller/gateway_use.hpp"
#include "controller/inquirer.hpp"
#include "controller/runner.hpp"
#include "plan/cluster/plan.hpp"

namespace rayway::controller {

// Observes, plans and applies for RayClusters.
class ClusterController {
 public:
  ClusterController(client::Api& api, EventSender& events, Inquirer& inquirer,
                    ray::Settings settings, const std::vector<std::string>& namespaces,
                    std::size_t concurrency);

  // Until cancelled.
  io::Task<> run();

  // For the controllers of the clusters' owners, which share the caches.
  void also_tell(Caches::OnChange listener) { listeners_.push_back(std::move(listener)); }
  // Gives the name of a RayJob that is under way on a cluster, or nothing.
  using FindJob = std::function<std::string(const kube::Key&)>;
  void find_jobs_with(FindJob find) { find_job_ = std::move(find); }
  [[nodiscard]] auto& caches(this auto& self) { return self.caches_; }
  [[nodiscard]] const Runner& runner() const { return runner_; }
  Runner& runner() { return runner_; }

 private:
  io::Task<> reconcile(kube::Key key);
  io::Task<> ask(kube::Meta cluster, ray::HeadQuestion question);
  Applier applier_for(const ray::Cluster& cluster);
  io::Task<bool> apply(const ray::Cluster& cluster, std::span<const plan::Action> actions,
                       plan::cluster::Memory& memory);

  client::Api& api_;
  EventSender& events_;
  Inquirer& inquirer_;
  ray::Settings settings_;
  Runner runner_;
  std::vector<Caches::OnChange> listeners_;
  Caches caches_;
  std::map<kube::Key, plan::cluster::Memory> memories_;
  std::map<kube::Key, std::string> tokens_;
  GatewayUse gateway_use_;
  FindJob find_job_;
  io::TaskGroup tasks_;
};

}  // namespace rayway::controller
