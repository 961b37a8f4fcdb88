#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view task_groups_annotation = "yunikorn.apache.org/task-groups";

// Those that the object names, or else each group at its minimum.
std::string task_groups(const Gang& gang) {
  const auto given = gang.annotations.find(task_groups_annotation);
  if (given != gang.annotations.end() && !given->second.empty()) return given->second;
  json::array groups;
  const auto add = [&](const Gang::Group& group) {
    // One empty group makes YuniKorn drop them all.
    if (group.minimum == 0) return;
    json::object entry{
        {"name", group.name}, {"minMember", group.minimum}, {"minResource", spell(group.requests)}};
    entry.insert(group.placement.begin(), group.placement.end());
    groups.emplace_back(std::move(entry));
  };
  for (const Gang::Group& group : gang.groups) add(group);
  if (gang.submitter) add(*gang.submitter);
  return base::to_text(groups);
}

class YuniKorn : public Scheduler {
 public:
  [[nodiscard]] std::string_view flag() const override { return "--batch-scheduler=yunikorn"; }

  [[nodiscard]] bool reads(std::string_view label) const override {
    return label.starts_with("yunikorn.apache.org/") || label == gang_label;
  }

  void enrol(const Gang& gang, const GangPod& pod) const override {
    pod.spec()["schedulerName"] = "yunikorn";
    pod.set_label("applicationId", gang.label("yunikorn.apache.org/app-id"));
    pod.set_label("queue", gang.label("yunikorn.apache.org/queue"));
    if (!gang.labels.contains(gang_label)) return;
    const std::string text = task_groups(gang);
    pod.set_annotation(task_groups_annotation, text);
    const json::value groups = base::parse_json(text).value_or(nullptr);
    if (base::JsonView(groups).find("name", pod.group).present()) {
      pod.set_annotation("yunikorn.apache.org/task-group-name", pod.group);
    }
  }

  // YuniKorn reads the groups from an application's first pod, which is not the submitter.
  [[nodiscard]] base::StringMap briefing(const Gang& gang) const override {
    base::StringMap annotations;
    if (gang.labels.contains(gang_label)) {
      annotations.emplace(task_groups_annotation, task_groups(gang));
    }
    return annotations;
  }

  [[nodiscard]] std::string caveat(const Cluster& cluster,
                                   const ClusterSpec& /*spec*/) const override {
    const std::string_view given = cluster.annotation(task_groups_annotation);
    if (given.empty() || !cluster.labels.contains(gang_label) ||
        base::parse_json(given).value_or(nullptr).is_array()) {
      return "";
    }
    return label_field(gang_label) + ": has no effect while the annotation " +
           std::string(task_groups_annotation) + " is not a JSON list; correct or remove that";
  }
};

}  // namespace

const Scheduler& yunikorn() {
  static const YuniKorn scheduler;
  return scheduler;
}

}  // namespace rayway::ray
