#include "kube/meta.hpp"

#include "base/text.hpp"

namespace rayway::kube {

Meta read_meta(base::JsonView object) {
  const base::JsonView metadata = object["metadata"];
  return {
      .key = {.ns = metadata["namespace"].string(), .name = metadata["name"].string()},
      .uid = metadata["uid"].string(),
      .version = base::parse_number<std::uint64_t>(metadata["resourceVersion"].text()).value_or(0),
      .controller_uid = controller_of(object)["uid"].string(),
      .terminating = metadata["deletionTimestamp"].present(),
  };
}

base::JsonView controller_of(base::JsonView object) {
  for (const base::JsonView owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].is_true()) return owner;
  }
  return {};
}

}  // namespace rayway::kube
