#pragma once

#include <string>

#include "plan/cluster/pass.hpp"

// A worker with the hook drains itself as it terminates. For any other, the operator records a
// deadline on the pod, asks the head to drain it, and deletes it once it is empty.
namespace rayway::plan::cluster {

// Takes the next step in removing a worker that may be at work. Ray cannot take a drain back, so
// call it again for each pod that has a `drain_deadline`, whatever the spec says by then.
void retire(Pass& pass, const ray::Pod& worker, const std::string& why);

void ask_for_drains(Pass& pass);

// Why the head does not drain the workers that wait for it, if it does not.
std::string drain_failure(const Pass& pass);

}  // namespace rayway::plan::cluster
