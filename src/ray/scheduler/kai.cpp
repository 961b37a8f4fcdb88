#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view queue_label = "kai.scheduler/queue";

// KAI's own pod grouper works out the gang, and its priority, from a pod's owners.
class Kai : public Scheduler {
 public:
  [[nodiscard]] std::string_view flag() const override { return "--batch-scheduler=kai-scheduler"; }

  [[nodiscard]] bool reads(std::string_view label) const override {
    return label.starts_with("kai.scheduler/") || label == priority_class_label ||
           label == gang_label;
  }

  void enrol(const Gang& gang, const GangPod& pod) const override {
    pod.spec()["schedulerName"] = "kai-scheduler";
    pod.set_label(queue_label, gang.label(queue_label));
  }

  // The grouper has no place for a pod that is in none of the cluster's groups.
  [[nodiscard]] bool takes_submitter_pods() const override { return false; }
};

}  // namespace

const Scheduler& kai() {
  static const Kai scheduler;
  return scheduler;
}

}  // namespace rayway::ray
