#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "controller/cluster_controller.hpp"
#include "controller/event_sender.hpp"
#include "controller/inquirer.hpp"
#include "controller/runner.hpp"
#include "ray/job/job.hpp"

namespace rayway::controller {

// Observes, plans and applies for RayJobs. Clusters do not depend on it: they are run even where
// jobs cannot be listed.
class JobController {
 public:
  JobController(client::Api& api, EventSender& events, Inquirer& inquirer,
                ClusterController& clusters, ray::Settings settings,
                const std::vector<std::string>& namespaces, std::size_t concurrency);
  ~JobController();
  JobController(const JobController&) = delete;
  JobController& operator=(const JobController&) = delete;

  // Until cancelled.
  io::Task<> run();

  void for_each_job(const std::function<void(const ray::Job&)>& visit) const;
  [[nodiscard]] Runner& runner() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::controller
