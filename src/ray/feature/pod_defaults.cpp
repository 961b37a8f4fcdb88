#include "ray/features.hpp"

namespace rayway::ray {

void add_pod_defaults(const PodDraft& /*draft*/) {}

}  // namespace rayway::ray
