#pragma once

#include <optional>
#include <string>

#include "plan/cluster/pass.hpp"

namespace rayway::plan::cluster {

// Plans the new pods of one group, and keeps the epoch still while any is outstanding.
class PodMaker {
 public:
  PodMaker(Pass& pass, const ray::Group& group);

  // Call before each replica that is missing. False when no more can be made in this pass.
  bool begin_replica();
  void make(const std::string& name, const json::object& labels = {});

 private:
  Pass& pass_;
  const ray::Group& group_;
  std::string subject_;
  std::optional<json::object> pod_;
  std::size_t pod_bytes_ = 0;
};

}  // namespace rayway::plan::cluster
