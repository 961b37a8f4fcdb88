#include "ray/features.hpp"

namespace rayway::ray {

void add_fault_tolerance(const PodDraft& /*draft*/) {}

void check_fault_tolerance(const Subject& subject, Problems& problems) {
  problems.refuse_if(subject.spec["gcsFaultToleranceOptions"].present(),
                     "spec.gcsFaultToleranceOptions",
                     "Rayway does not implement this yet; remove it to run without it");
}

}  // namespace rayway::ray
