#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/meta.hpp"
#include "kube/resource.hpp"
#include "plan/action.hpp"

// RayJobs, RayServices and RayCronJobs are stored but not run. Each says so on itself.
namespace rayway::plan {

struct UnimplementedObject {
  kube::Meta meta;
  // It says so already, has finished, or is another controller's.
  bool settled = false;
  std::string conditions_text;

  static UnimplementedObject read(base::JsonView object);
  bool operator==(const UnimplementedObject&) const = default;
};

struct Notice {
  Event event;
  // A RayCronJob's status has no place for a message.
  std::optional<json::object> status_patch;
};

Notice unimplemented_notice(const kube::Resource& kind, const UnimplementedObject& object,
                            base::Time now);

}  // namespace rayway::plan
