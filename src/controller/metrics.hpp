#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "client/api.hpp"
#include "controller/job_controller.hpp"
#include "controller/service_controller.hpp"

namespace rayway::controller {

// Each with the kind that it serves, in lower case.
using Runners = std::initializer_list<std::pair<std::string_view, const Runner*>>;

struct Standing {
  bool leading = false;
  // A KubeRay keeps this replica from acting.
  bool blocked = false;
  // Whether each object has its metrics.
  bool per_object = true;
};

// In Prometheus' text format, under KubeRay's names where it has them.
std::string render_metrics(const Caches& caches, const JobController& jobs,
                           const ServiceController& services, Runners runners,
                           const client::Api& api, Standing standing);

}  // namespace rayway::controller
