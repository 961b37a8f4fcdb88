#include "ray/features.hpp"

namespace rayway::ray {

void add_draining(const PodDraft& /*draft*/) {}

void check_draining(const Subject& /*subject*/, Problems& /*problems*/) {}

}  // namespace rayway::ray
