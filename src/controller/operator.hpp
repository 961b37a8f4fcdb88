#pragma once

#include <string>
#include <vector>

#include "ray/settings.hpp"

namespace rayway::controller {

struct OperatorOptions {
  std::string kubeconfig;
  std::string context;
  std::string user_agent;
  double qps = 0;
  int burst = 200;
  // None means all.
  std::vector<std::string> namespaces;
  std::size_t concurrency = 16;
  bool leader_election = true;
  std::string lease_namespace;
  // The namespaces whose KubeRay does not stop this operator.
  std::vector<std::string> ignored_rivals;
  bool object_metrics = true;
  // "0" turns a listener off.
  std::string metrics_address = ":8080";
  std::string health_address = ":8082";
  ray::Settings settings;
  // For RayCronJobs that name none; UTC if empty.
  std::string time_zone;
};

// Runs until SIGTERM, or until the lease is lost, and returns the exit code.
int run_operator(OperatorOptions options);

}  // namespace rayway::controller
