#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "controller/caches.hpp"
#include "controller/event_sender.hpp"
#include "controller/runner.hpp"
#include "plan/cluster/plan.hpp"

namespace rayway::controller {

// Observes, plans and applies for RayClusters.
class ClusterController {
 public:
  ClusterController(client::Api& api, EventSender& events, ray::Settings settings,
                    const std::vector<std::string>& namespaces, std::size_t concurrency);

  // Until cancelled.
  io::Task<> run();

  [[nodiscard]] const Caches& caches() const { return caches_; }
  [[nodiscard]] const Runner& runner() const { return runner_; }
  [[nodiscard]] std::uint64_t passes() const { return passes_; }
  [[nodiscard]] std::uint64_t failed_passes() const { return failed_passes_; }

 private:
  io::Task<> reconcile(kube::Key key);
  io::Task<base::Result<>> write_status(const ray::Cluster& cluster,
                                        const ray::ClusterStatus& status);
  io::Task<bool> apply(const ray::Cluster& cluster, std::span<const plan::Action> actions,
                       plan::cluster::Memory& memory);

  client::Api& api_;
  EventSender& events_;
  ray::Settings settings_;
  Runner runner_;
  Caches caches_;
  std::map<kube::Key, plan::cluster::Memory> memories_;
  std::uint64_t passes_ = 0;
  std::uint64_t failed_passes_ = 0;
};

}  // namespace rayway::controller
