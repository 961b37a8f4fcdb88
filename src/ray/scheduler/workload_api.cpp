#include "ray/scheduler/workload_api.hpp"

#include "base/text.hpp"
#include "ray/names.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view template_name = "cluster";

bool has_group(const Gang& gang) {
  return gang.kind == clusters && !gang.autoscales &&
         base::equals_ignoring_case(gang.label(gang_label), "true");
}

std::string group_name(const Gang& gang) {
  return gang.owner.key.name + "-" + std::string(template_name);
}

class WorkloadApi : public Scheduler {
 public:
  [[nodiscard]] std::string_view flag() const override {
    return "--feature-gates=KubernetesWAS=true";
  }

  [[nodiscard]] bool reads(std::string_view label) const override { return label == gang_label; }

  void enrol(const Gang& gang, const GangPod& pod) const override {
    if (!has_group(gang)) return;
    pod.spec()["schedulerName"] = "default-scheduler";
    base::object_at(pod.spec(), "schedulingGroup")["podGroupName"] = group_name(gang);
  }

  [[nodiscard]] std::vector<GangObject> objects(const Gang& gang) const override {
    if (!has_group(gang) || gang.groups.empty()) return {};
    const std::string& name = gang.owner.key.name;
    json::object policy;
    base::object_at(policy, "gang")["minCount"] = gang.size();

    json::object workload = gang.new_child(workloads, name);
    json::object& whole = base::object_at(workload, "spec");
    whole["controllerRef"] = {{"apiGroup", "ray.io"}, {"kind", clusters.kind}, {"name", name}};
    base::array_at(whole, "podGroupTemplates")
        .push_back(json::object{{"name", template_name}, {"schedulingPolicy", policy}});

    json::object group = gang.new_child(workload_pod_groups, group_name(gang));
    json::object& part = base::object_at(group, "spec");
    base::object_at(part, "podGroupTemplateRef")["workload"] = {
        {"workloadName", name}, {"podGroupTemplateName", template_name}};
    part["schedulingPolicy"] = std::move(policy);
    return {{workloads, std::move(workload)}, {workload_pod_groups, std::move(group)}};
  }

  [[nodiscard]] std::string caveat(const Cluster& cluster, const ClusterSpec& spec) const override {
    const std::string_view value = cluster.label(gang_label);
    if (!cluster.labels.contains(gang_label) || base::equals_ignoring_case(value, "false")) {
      return "";
    }
    if (!base::equals_ignoring_case(value, "true")) {
      return label_field(gang_label) + R"(: has no effect; set it to "true")";
    }
    if (!spec.autoscales()) return "";
    return label_field(gang_label) +
           ": Kubernetes' gangs have a fixed size, so the pods of a cluster that autoscales are "
           "scheduled one by one; remove the label or enableInTreeAutoscaling";
  }
};

}  // namespace

std::optional<std::int64_t> min_count_of(base::JsonView object) {
  const base::JsonView templates = object["spec"]["podGroupTemplates"];
  const base::JsonView group =
      templates.present() ? templates.find("name", template_name) : object["spec"];
  return group["schedulingPolicy"]["gang"]["minCount"].integer();
}

const Scheduler& workload_api() {
  static const WorkloadApi scheduler;
  return scheduler;
}

}  // namespace rayway::ray
