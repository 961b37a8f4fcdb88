#include <format>

#include "base/text.hpp"
#include "ray/names.hpp"
#include "ray/owned.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {
namespace {

constexpr kube::Resource pod_groups{"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"};
constexpr std::string_view queue_label = "volcano.sh/queue-name";
constexpr std::string_view mode_label = "volcano.sh/network-topology-mode";
constexpr std::string_view tier_label = "volcano.sh/network-topology-highest-tier-allowed";

// A job has one PodGroup for all its attempts.
std::string group_name(const Gang& gang) {
  if (gang.job.empty()) return std::format("ray-{}-pg", gang.owner.key.name);
  return std::format("ray-{}-pg",
                     origin_labels(jobs, gang.job).at(std::string(label::origin_name)));
}

json::object group_spec(const Gang& gang) {
  json::object spec{{"minResources", spell(gang.requests())}};
  // Left out, a zero removes the earlier number.
  if (gang.size() > 0) spec["minMember"] = gang.size();
  if (const auto queue = gang.label(queue_label); !queue.empty()) spec["queue"] = queue;
  if (const auto priority = gang.label(priority_class_label); !priority.empty()) {
    spec["priorityClassName"] = priority;
  }
  if (const auto mode = gang.label(mode_label); !mode.empty()) {
    json::object& topology = base::object_at(spec, "networkTopology");
    topology["mode"] = mode;
    if (const auto tier = base::parse_number<std::int64_t>(gang.label(tier_label))) {
      topology["highestTierAllowed"] = *tier;
    }
  }
  return spec;
}

class Volcano : public Scheduler {
 public:
  [[nodiscard]] std::string_view flag() const override { return "--batch-scheduler=volcano"; }

  [[nodiscard]] bool reads(std::string_view label) const override {
    return label.starts_with("volcano.sh/") || label == priority_class_label || label == gang_label;
  }

  void enrol(const Gang& gang, const GangPod& pod) const override {
    pod.spec()["schedulerName"] = "volcano";
    for (const auto key : {queue_label, priority_class_label}) pod.set_label(key, gang.label(key));
    pod.set_annotation("scheduling.k8s.io/group-name", group_name(gang));
    pod.set_annotation("volcano.sh/task-spec", pod.group);
  }

  // A PodGroup holds its `minResources` in the queue, so one without pods is emptied.
  [[nodiscard]] std::vector<GangObject> objects(const Gang& gang) const override {
    if (gang.kind == clusters && !gang.job.empty()) return {};
    json::object group = gang.new_child(pod_groups, group_name(gang));
    // Volcano's plugins take their options from these.
    base::StringMap annotations = gang.annotations;
    std::erase_if(annotations,
                  [](const auto& item) { return item.first.starts_with("rayway.dev/"); });
    base::object_at(group, "metadata")["annotations"] = base::to_object(annotations);
    group["spec"] = group_spec(gang);
    base::object_at(group, "status")["phase"] = "Pending";
    return {{pod_groups, std::move(group)}};
  }

  void check(const Cluster& cluster, Problems& problems) const override {
    const std::string_view mode = cluster.label(mode_label);
    if (mode.empty()) return;
    problems.refuse_if(mode != "hard" && mode != "soft", label_field(mode_label),
                       std::format(R"(Volcano has no mode "{}"; use hard or soft)", mode));
    const std::string_view tier = cluster.label(tier_label);
    problems.refuse_if(!tier.empty() && !base::parse_number<std::uint16_t>(tier),
                       label_field(tier_label),
                       std::format(R"("{}" is not a tier; use a whole number such as 2)", tier));
  }

  [[nodiscard]] std::string caveat(const Cluster& cluster,
                                   const ClusterSpec& /*spec*/) const override {
    if (cluster.label(tier_label).empty() || !cluster.label(mode_label).empty()) return "";
    return std::format("{}: has no effect without the label {}; add that", label_field(tier_label),
                       mode_label);
  }
};

}  // namespace

const Scheduler& volcano() {
  static const Volcano scheduler;
  return scheduler;
}

}  // namespace rayway::ray
