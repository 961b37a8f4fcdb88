#include "plan/cluster/summary.hpp"

#include <algorithm>
#include <limits>

#include "ray/resources.hpp"

namespace rayway::plan::cluster {
namespace {

using base::JsonView;

void add_saturating(std::int64_t& total, std::int64_t count) {
  total = std::min<std::int64_t>(total + count, std::numeric_limits<std::int32_t>::max());
}

base::StringMap endpoints_of(JsonView service) {
  base::StringMap endpoints;
  for (const JsonView port : service["spec"]["ports"].items()) {
    if (port["name"].text().empty()) continue;
    const JsonView outer = port[port["nodePort"].present() ? "nodePort" : "targetPort"];
    const auto number = outer.integer();
    endpoints.emplace(port["name"].text(), number ? std::to_string(*number) : outer.string());
  }
  return endpoints;
}

}  // namespace

void summarise_spec(ray::ClusterStatus& status, const ray::ClusterSpec& spec) {
  status.desired_workers = spec.wanted_workers();
  status.min_workers = 0;
  status.max_workers = 0;
  for (const ray::Group& group : spec.workers()) {
    if (group.suspended) continue;
    add_saturating(status.min_workers, group.min_replicas * group.hosts);
    add_saturating(status.max_workers, group.max_replicas * group.hosts);
  }
  const ray::ResourceTotals totals = ray::desired_resources(spec);
  status.desired_cpu = totals.cpu.text();
  status.desired_memory = totals.memory.text();
  status.desired_gpu = totals.gpu.text();
  status.desired_tpu = totals.tpu.text();
}

void summarise_children(ray::ClusterStatus& status, const Pass& pass) {
  const Pods workers = pass.census.all_workers();
  status.ready_workers = std::ranges::count_if(workers, &ray::Pod::ready);
  status.available_workers =
      std::ranges::count(workers, ray::Pod::Phase::running, &ray::Pod::phase);

  const ray::Pod* head = pass.census.head();
  status.head_pod_name = head != nullptr ? head->name() : "";
  status.head_pod_ip = head != nullptr ? head->ip : "";

  const bool has_service = pass.head_service != nullptr;
  const json::value service = has_service ? pass.head_service->parsed() : nullptr;
  const std::string_view address = JsonView(service)["spec"]["clusterIP"].text();
  status.head_service_name = has_service ? pass.head_service_name : "";
  status.head_service_ip = address == "None" ? status.head_pod_ip : address;
  status.endpoints = endpoints_of(service);
}

}  // namespace rayway::plan::cluster
