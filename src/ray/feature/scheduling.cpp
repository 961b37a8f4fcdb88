#include <format>

#include "ray/features.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {

void add_scheduling(const PodDraft& draft) {
  if (const Scheduler* scheduler = find_scheduler(draft.settings)) {
    scheduler->enrol(Gang::of(draft.cluster, draft.spec, draft.settings),
                     {draft.pod, draft.group.name});
  }
}

void check_scheduling(const Subject& subject, Problems& problems) {
  if (const Scheduler* scheduler = find_scheduler(subject.settings)) {
    scheduler->check(subject.cluster, problems);
  }
}

base::Result<> check_scheduler_choice(const Settings& settings) {
  if (settings.batch_scheduler.empty()) return {};
  if (settings.use_workload_api) {
    return base::invalid(
        "--batch-scheduler and the feature gate KubernetesWAS each select a scheduler; remove one");
  }
  if (find_scheduler(settings) != nullptr) return {};
  return base::invalid(
      std::format(R"(--batch-scheduler: there is no "{}"; use volcano, yunikorn, kai-scheduler or )"
                  "scheduler-plugins. Kueue needs no flag",
                  settings.batch_scheduler));
}

}  // namespace rayway::ray
