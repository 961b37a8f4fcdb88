#pragma once

#include "plan/cluster/pass.hpp"

namespace rayway::plan::cluster {

// Whether no pod is left but workers that have outstayed their grace period. Those on a lost node
// may never go, and must not keep a sleeping cluster from waking.
bool is_as_good_as_empty(const Pass& pass);

}  // namespace rayway::plan::cluster
