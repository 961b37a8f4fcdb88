#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

void plan_sleep(Pass& /*pass*/) {}

}  // namespace rayway::plan::cluster
