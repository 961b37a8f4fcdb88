#include "ray/features.hpp"

namespace rayway::ray {

void add_history_collector(const PodDraft& /*draft*/) {}

void check_history_collector(const Subject& subject, Problems& problems) {
  problems.refuse_if(subject.spec["historyServerOptions"].present(), "spec.historyServerOptions",
                     "Rayway does not implement this yet; remove it to run without it");
}

}  // namespace rayway::ray
