#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

namespace rayway::ray {

struct Misshapen {
  // From the template down: "spec.containers[0].env".
  std::string path;
  std::string_view expected;
};

// The first part of a pod template that the pod builder would misread. `v1`'s schema rules these
// out; `v1alpha1` has none for templates.
std::optional<Misshapen> find_misshapen(base::JsonView pod_template);

}  // namespace rayway::ray
