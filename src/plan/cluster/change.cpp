#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

void plan_change(Pass& /*pass*/) {}

}  // namespace rayway::plan::cluster
