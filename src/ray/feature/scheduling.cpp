#include "ray/features.hpp"

namespace rayway::ray {

void add_scheduling(const PodDraft& /*draft*/) {}

void check_scheduling(const Subject& /*subject*/, Problems& /*problems*/) {}

base::Result<> check_scheduler_choice(const Settings& /*settings*/) { return {}; }

}  // namespace rayway::ray
