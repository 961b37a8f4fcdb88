#include "ray/sleep.hpp"

#include <algorithm>
#include <format>

#include "ray/cluster_spec.hpp"

namespace rayway::ray {
namespace {

constexpr std::chrono::seconds shortest_limit{5};

// Without a queue's label, Kueue shows only in what it adds to the templates on admission.
bool is_under_kueue(const Cluster& cluster) {
  const ClusterSpec spec(cluster);
  const base::JsonView metadata = spec["headGroupSpec"]["template"]["metadata"];
  const auto has_kueue_key = [](const base::StringMap& map) {
    return std::ranges::any_of(
        map, [](const auto& entry) { return entry.first.starts_with("kueue.x-k8s.io/"); });
  };
  return has_kueue_key(cluster.labels) || has_kueue_key(metadata["labels"].string_map()) ||
         has_kueue_key(metadata["annotations"].string_map());
}

}  // namespace

bool is_marked_for_sleep(const Cluster& cluster) {
  return cluster.annotations.contains(annotation::sleep_after) ||
         cluster.annotations.contains(annotation::asleep_since);
}

base::Result<base::Duration> idle_limit(const Cluster& cluster) {
  const std::string_view owner =
      cluster.owner_kind.empty() ? std::string_view(cluster.origin_kind) : cluster.owner_kind;
  if (owner == jobs.kind || owner == serve_services.kind) {
    return base::invalid(
        std::format("the cluster of a {} never sleeps; remove the annotation", owner));
  }
  if (is_under_kueue(cluster)) {
    return base::invalid(
        "a cluster under Kueue never sleeps, since it would keep its quota; remove the annotation");
  }
  const auto limit = base::parse_duration(cluster.annotation(annotation::sleep_after));
  if (limit && *limit >= shortest_limit) return *limit;
  return base::invalid(std::format("give a time of at least {}s with its unit, such as 30m or 2h",
                                   shortest_limit.count()));
}

std::optional<base::Time> asleep_since(const Cluster& cluster) {
  return base::parse_time(cluster.annotation(annotation::asleep_since));
}

bool shows_sleep(base::JsonView cluster) {
  const auto holds = [&](std::string_view type) {
    return cluster["status"]["conditions"].find("type", type)["status"].text() == "True";
  };
  // KubeRay carries our condition along when it starts the cluster.
  return holds(condition::asleep) && !cluster["spec"]["suspend"].is_true() &&
         (cluster["status"]["state"].text() == "suspended" || holds(condition::suspending));
}

}  // namespace rayway::ray
