#pragma once

#include "plan/cluster/pass.hpp"

// Questions to the head. They are put outside any pass, and each answer causes one.
namespace rayway::plan::cluster {

// Does nothing while a question of that kind is out, or the head has no address.
void ask_head(Pass& pass, ray::HeadQuestion::Kind kind, json::object details = {});
// Null until the present head has been asked.
const Memory::Exchange* last_exchange(const Pass& pass, ray::HeadQuestion::Kind kind);

}  // namespace rayway::plan::cluster
