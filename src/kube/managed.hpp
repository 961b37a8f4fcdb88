#pragma once

#include <optional>
#include <string_view>

#include "base/json.hpp"

// Three-way updates of objects that Rayway shares with other controllers. Each object records
// which labels, annotations, fields and ports are Rayway's, so that dropping one from the spec
// removes it while what others added stays. Server-side apply would do the same for new
// objects, but it cannot take a port away from the operator that made an adopted Service.
namespace rayway::kube {

inline constexpr std::string_view managed_annotation = "rayway.dev/managed";

// `desired` with its record, ready to be created.
json::object with_record(json::object desired);

// The merge patch that brings `live` in line with `desired`, if they differ. It holds the live
// resourceVersion, so it cannot undo a change that the cache has not seen.
std::optional<json::object> update_patch(const json::object& desired, base::JsonView live);

// What `update_patch` needs of a live object.
json::object trim_for_update(base::JsonView live);

}  // namespace rayway::kube
