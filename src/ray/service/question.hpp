#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "ray/head_access.hpp"
#include "ray/service/status.hpp"

// One exchange of the operator with Serve on a head.
namespace rayway::ray {

struct ServeQuestion {
  std::string cluster_name;
  // The uid of the cluster, and what tells this run of its head from others.
  std::string cluster;
  std::string head;
  std::string ip;
  // The head pod's name, if it is to be asked through the API server.
  std::string proxied_pod;
  int dashboard_port = 0;
  // Zero if the head's proxy is of no interest.
  int proxy_port = 0;
  TokenSource token;
  // If not empty, it is deployed before the report is asked for.
  std::string config;
};

// What Serve says of itself. A head is not trusted, so its size is bounded.
struct ServeReport {
  Applications applications;
  double capacity = 100;

  static ServeReport read(base::JsonView details);
};

struct ServeAnswer {
  // Why there is no report.
  std::string silence;
  // The silence is for want of the right token.
  bool denied = false;
  // Serve's reasons not to take the config.
  std::string refusal;
  bool config_taken = false;
  std::optional<ServeReport> report;
  // Nothing if it was not asked.
  std::optional<bool> proxy_healthy;
};

// Its start and its end, which is where a traceback names the cause.
std::string shorten_serve_message(std::string_view message);

}  // namespace rayway::ray
