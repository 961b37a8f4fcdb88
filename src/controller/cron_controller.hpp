#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "controller/event_sender.hpp"
#include "controller/runner.hpp"
#include "ray/settings.hpp"

namespace rayway::controller {

// Observes, plans and applies for RayCronJobs. It has caches of its own, and nothing depends on it.
class CronController {
 public:
  CronController(client::Api& api, EventSender& events, ray::Settings settings,
                 std::string time_zone, const std::vector<std::string>& namespaces,
                 std::size_t concurrency);
  ~CronController();
  CronController(const CronController&) = delete;
  CronController& operator=(const CronController&) = delete;

  // Until cancelled.
  io::Task<> run();

  [[nodiscard]] Runner& runner() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::controller
