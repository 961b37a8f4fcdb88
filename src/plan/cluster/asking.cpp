#include "plan/cluster/asking.hpp"

#include <algorithm>

namespace rayway::plan::cluster {

void ask_head(Pass& pass, ray::HeadQuestion::Kind kind, json::object details) {
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || head->ip.empty() || pass.plan.memory.asking.contains(kind) ||
      std::ranges::contains(pass.plan.questions, kind, &ray::HeadQuestion::kind)) {
    return;
  }
  pass.plan.questions.push_back({.kind = kind,
                                 .asked_at = pass.now,
                                 .head = head->meta.uid,
                                 .ip = head->ip,
                                 .proxied_pod = pass.settings.use_api_proxy ? head->name() : "",
                                 .dashboard_port = ray::dashboard_port.of(pass.spec.head()),
                                 .gcs_port = ray::gcs_port.of(pass.spec.head()),
                                 .token = ray::HeadAccess::expect(pass.cluster, pass.spec).token,
                                 .details = std::move(details)});
}

const Memory::Exchange* last_exchange(const Pass& pass, ray::HeadQuestion::Kind kind) {
  const ray::Pod* head = pass.census.head();
  const auto found = pass.plan.memory.exchanges.find(kind);
  const bool current = head != nullptr && found != pass.plan.memory.exchanges.end() &&
                       found->second.question.head == head->meta.uid;
  return current ? &found->second : nullptr;
}

}  // namespace rayway::plan::cluster
