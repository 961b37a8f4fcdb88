#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

void plan_gang(Pass& /*pass*/) {}

}  // namespace rayway::plan::cluster
