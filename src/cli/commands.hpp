#pragma once

#include <string>
#include <vector>

#include "controller/operator.hpp"
#include "ray/config_file.hpp"

// Each returns the exit code.
namespace rayway::cli {

int print_crds(bool reference);

// Each is empty if it was not given.
struct LogFlags {
  std::string encoder;
  std::string file;
  std::string file_encoder;
  bool zap_development = false;
  std::string zap_encoder;
  std::string zap_level;
  std::string zap_stack_level;
  std::string zap_time;
};

struct OperatorFlags {
  controller::OperatorOptions options;
  std::string feature_gates;
  std::string gateway_url;
  std::string gateway_domain;
  std::string gateway_account;
  std::string batch_scheduler;
  bool use_volcano = false;
  bool use_api_proxy = false;
  bool forced_upgrade = false;
  std::string ip_family;
  LogFlags log;
  bool has_log_level = false;
  std::string config_path;
  ray::ConfigFile config;
  // Of flags that the file has replaced.
  std::vector<std::string> warnings;
};
int run_operator(OperatorFlags flags);

}  // namespace rayway::cli
