#include "plan/cluster/children.hpp"

#include <algorithm>
#include <format>

#include "kube/managed.hpp"
#include "plan/cluster/policies.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

constexpr base::Duration suspicious_interval = 5s;

bool may_be_missing(const Pass& pass) {
  const auto lacks_secret = [](const auto& pod) {
    return pod->obstacle.reason == "CreateContainerConfigError";
  };
  const bool head_is_due = needs_head(pass) && find_suspension(pass) == Suspension::none;
  return head_is_due || std::ranges::any_of(pass.observed.pods, lacks_secret);
}

}  // namespace

using Verb = Action::Verb;

std::optional<base::Time> ensured_at(const Pass& pass, const Action& action) {
  const auto known = pass.plan.memory.ensured.find(action.subject);
  if (known == pass.plan.memory.ensured.end() || known->second.fingerprint != fingerprint(action)) {
    return std::nullopt;
  }
  return known->second.at;
}

void ensure(Pass& pass, const kube::Resource& resource, json::object desired) {
  const std::string name(base::object_at(desired, "metadata")["name"].as_string());
  Action action{.verb = Action::Verb::ensure,
                .resource = resource,
                .name = name,
                .body = std::move(desired),
                .noun = resource.kind,
                .subject = std::format("{} {}", resource.kind, name)};
  const auto last = ensured_at(pass, action);
  if (!last) {
    pass.add_prerequisite(std::move(action));
    return;
  }
  const bool suspicious = may_be_missing(pass);
  const base::Time due = *last + (suspicious ? suspicious_interval : ensure_interval);
  if (pass.now < due) {
    pass.wake_at(due);
  } else if (suspicious) {
    pass.add_prerequisite(std::move(action));
  } else {
    pass.add(std::move(action));
  }
}

Action child_action(Verb verb, const kube::Resource& resource, const std::string& name,
                    json::object body) {
  return {.verb = verb,
          .resource = resource,
          .name = name,
          .body = std::move(body),
          .noun = resource.kind,
          .subject = std::format("{} {}", resource.kind, name)};
}

void plan_optional(Pass& pass, const kube::Resource& resource, const Refs<ray::Child>& children,
                   const std::string& name, std::optional<json::object> desired) {
  const auto found = std::ranges::find_if(children, [&](const auto& child) {
    return child->meta.key.name == name && !child->is_head_service &&
           belongs_to(child->meta, pass.cluster);
  });
  if (found == children.end()) {
    if (desired) pass.add(child_action(Verb::create, resource, name, std::move(*desired)));
    return;
  }
  const ray::Child& live = **found;
  if (live.meta.terminating) return;
  if (!desired) {
    if (live.meta.controller_uid.empty()) return;
    pass.add(
        child_action(Verb::remove, resource, name, {{"preconditions", {{"uid", live.meta.uid}}}}));
  } else if (auto patch = kube::update_patch(*desired, live.parsed())) {
    pass.add(child_action(Verb::patch, resource, name, std::move(*patch)));
  }
}

}  // namespace rayway::plan::cluster
