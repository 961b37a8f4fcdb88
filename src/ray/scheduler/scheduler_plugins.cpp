#include "ray/names.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {
namespace {

constexpr kube::Resource pod_groups{"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"};

// A PodGroup keeps no room for a pod that comes later, so a job's submitter is not in it.
bool has_group(const Gang& gang) {
  return gang.kind == clusters && gang.labels.contains(gang_label);
}

class SchedulerPlugins : public Scheduler {
 public:
  [[nodiscard]] std::string_view flag() const override {
    return "--batch-scheduler=scheduler-plugins";
  }

  [[nodiscard]] bool reads(std::string_view label) const override { return label == gang_label; }

  void enrol(const Gang& gang, const GangPod& pod) const override {
    pod.spec()["schedulerName"] = "scheduler-plugins-scheduler";
    if (has_group(gang)) pod.set_label("scheduling.x-k8s.io/pod-group", gang.owner.key.name);
  }

  [[nodiscard]] std::vector<GangObject> objects(const Gang& gang) const override {
    if (!has_group(gang) || gang.groups.empty()) return {};
    json::object group = gang.new_child(pod_groups, gang.owner.key.name);
    group["spec"] = {{"minMember", gang.size()}, {"minResources", spell(gang.requests())}};
    return {{pod_groups, std::move(group)}};
  }
};

}  // namespace

const Scheduler& scheduler_plugins() {
  static const SchedulerPlugins scheduler;
  return scheduler;
}

}  // namespace rayway::ray
