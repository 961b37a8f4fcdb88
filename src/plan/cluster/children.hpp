#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "plan/cluster/pass.hpp"

// The two ways to keep a child other than a pod.
namespace rayway::plan::cluster {

Action child_action(Action::Verb verb, const kube::Resource& resource, const std::string& name,
                    json::object body);

// A watched child that a switch in the spec turns on and off.
void plan_optional(Pass& pass, const kube::Resource& resource, const Refs<ray::Child>& children,
                   const std::string& name, std::optional<json::object> desired);

// A child that pods need, of a kind that is not watched: that would need the right to list every
// Secret and Role. It is read when the spec changes it, when a pod is stuck without it, and once in
// `ensure_interval`.
void ensure(Pass& pass, const kube::Resource& resource, json::object desired);
inline constexpr base::Duration ensure_interval = std::chrono::minutes(5);
// When `action` last succeeded, unless what it asks for has changed since.
std::optional<base::Time> ensured_at(const Pass& pass, const Action& action);

}  // namespace rayway::plan::cluster
