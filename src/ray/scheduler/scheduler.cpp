#include "ray/scheduler/scheduler.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

std::array<const Scheduler*, 5> all_schedulers() {
  return {&volcano(), &yunikorn(), &kai(), &scheduler_plugins(), &workload_api()};
}

void set_entry(json::object& pod, std::string_view map, std::string_view key,
               std::string_view value) {
  if (!value.empty()) base::object_at(base::object_at(pod, "metadata"), map)[key] = value;
}

}  // namespace

void GangPod::set_label(std::string_view key, std::string_view value) const {
  set_entry(object, "labels", key, value);
}

void GangPod::set_annotation(std::string_view key, std::string_view value) const {
  set_entry(object, "annotations", key, value);
}

const Scheduler* find_scheduler(const Settings& settings) {
  if (settings.use_workload_api) return &workload_api();
  if (settings.batch_scheduler.empty()) return nullptr;
  const std::string flag = "--batch-scheduler=" + settings.batch_scheduler;
  for (const Scheduler* scheduler : all_schedulers()) {
    if (scheduler->flag() == flag) return scheduler;
  }
  return nullptr;
}

std::vector<std::string> find_idle_labels(const Cluster& cluster, const ClusterSpec& spec,
                                          const Settings& settings) {
  const Scheduler* const selected = find_scheduler(settings);
  std::vector<std::string> notes;
  for (const auto& [key, value] : cluster.labels) {
    if (selected != nullptr && selected->reads(key)) continue;
    std::vector<std::string> flags;
    for (const Scheduler* scheduler : all_schedulers()) {
      if (scheduler->reads(key)) flags.emplace_back(scheduler->flag());
    }
    if (flags.empty()) continue;
    notes.push_back(std::format("{}: the operator acts on it only when it runs with {}",
                                label_field(key), base::join(flags, " or ")));
  }
  if (selected == nullptr) return notes;
  if (std::string caveat = selected->caveat(cluster, spec); !caveat.empty()) {
    notes.push_back(std::move(caveat));
  }
  return notes;
}

bool is_scheduler_label(std::string_view key) {
  return std::ranges::any_of(all_schedulers(),
                             [&](const Scheduler* scheduler) { return scheduler->reads(key); });
}

std::string label_field(std::string_view key) { return std::format("metadata.labels[{}]", key); }

}  // namespace rayway::ray
