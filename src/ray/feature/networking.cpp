#include "ray/features.hpp"

namespace rayway::ray {

void add_networking(const PodDraft& /*draft*/) {}

void check_networking(const Subject& /*subject*/, Problems& /*problems*/) {}

}  // namespace rayway::ray
