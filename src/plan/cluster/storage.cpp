#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {

void plan_storage(Pass& /*pass*/) {}

}  // namespace rayway::plan::cluster
