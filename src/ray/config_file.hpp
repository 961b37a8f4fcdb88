#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"

namespace rayway::ray {

// KubeRay's configuration file, a `Configuration` of config.ray.io/v1alpha1.
struct ConfigFile {
  // A key that does what a flag does.
  struct Entry {
    std::string_view key;
    std::string_view flag;
    std::string value;
  };

  std::vector<Entry> entries;
  bool delete_finished_jobs = false;
  // For `Settings::pod_defaults`.
  std::string pod_defaults;

  // Refuses whatever it would otherwise have to ignore. Errors quote no value.
  static base::Result<ConfigFile> parse(std::string_view text);
};

// What another operator's file says, by flag, whatever else it holds.
base::Result<base::StringMap> read_config_flags(std::string_view text);

}  // namespace rayway::ray
