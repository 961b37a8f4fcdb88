#include "ray/disruption_budget.hpp"

#include "ray/change_options.hpp"
#include "ray/names.hpp"

namespace rayway::ray {

std::string disruption_budget_name(const Cluster& cluster) {
  return cluster.meta.key.name + "-workers";
}

std::optional<json::object> build_disruption_budget(const Cluster& cluster, std::int64_t wanted) {
  const std::optional<Share> allowed = ChangeOptions::read(cluster).budget;
  if (!allowed || allowed->of(wanted) >= wanted) return std::nullopt;
  json::object budget = new_child(cluster, disruption_budgets, disruption_budget_name(cluster),
                                  common_labels(cluster));
  json::object& body = base::object_at(budget, "spec");
  json::object& labels = base::object_at(base::object_at(body, "selector"), "matchLabels");
  labels[label::cluster] = cluster.meta.key.name;
  labels[label::node_type] = to_string(NodeType::worker);
  // `maxUnavailable` and percentages need an owner with a scale subresource.
  body["minAvailable"] = wanted - allowed->of(wanted);
  // A worker that is broken must not keep its node from being emptied.
  body["unhealthyPodEvictionPolicy"] = "AlwaysAllow";
  return budget;
}

}  // namespace rayway::ray
