#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

void plan_security(Pass& /*pass*/) {}

}  // namespace rayway::plan::cluster
