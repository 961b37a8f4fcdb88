#include "ray/features.hpp"

namespace rayway::ray {

void check_network_policy(const Subject& subject, Problems& problems) {
  problems.refuse_if(subject.spec["networkPolicy"].present(), "spec.networkPolicy",
                     "Rayway does not implement this yet; remove it to run without it");
}

}  // namespace rayway::ray
