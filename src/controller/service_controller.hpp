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
#include "ray/service/service.hpp"

namespace rayway::controller {

// Observes, plans and applies for RayServices. Nothing depends on it.
class ServiceController {
 public:
  ServiceController(client::Api& api, EventSender& events, Inquirer& inquirer,
                    ClusterController& clusters, ray::Settings settings,
                    const std::vector<std::string>& namespaces, std::size_t concurrency);
  ~ServiceController();
  ServiceController(const ServiceController&) = delete;
  ServiceController& operator=(const ServiceController&) = delete;

  // Until cancelled.
  io::Task<> run();

  void for_each_service(const std::function<void(const ray::Service&)>& visit) const;
  [[nodiscard]] Runner& runner() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::controller
