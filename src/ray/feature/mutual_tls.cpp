#include "ray/features.hpp"

namespace rayway::ray {

void add_mutual_tls(const PodDraft& /*draft*/) {}

void check_mutual_tls(const Subject& subject, Problems& problems) {
  problems.refuse_if(subject.spec["tlsOptions"]["enabled"].is_true(), "spec.tlsOptions.enabled",
                     "Rayway does not implement this yet; remove it to run without it");
}

}  // namespace rayway::ray
