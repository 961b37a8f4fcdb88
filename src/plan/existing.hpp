#pragma once

#include <optional>

#include "base/json.hpp"
#include "base/result.hpp"
#include "kube/meta.hpp"
#include "plan/action.hpp"

namespace rayway::plan {

// Whether later edits reach a child of this kind; the others stay as they were made.
bool is_kept_in_line(const kube::Resource& kind);

// Whether the API server takes a child of this kind only after the one that it names.
bool follows_others(const kube::Resource& kind);

// Whether `live`, which cannot be changed, must make way for what `action` asks for.
bool must_replace(const Action& action, base::JsonView live, const kube::Meta& owner);
// The patch that lets such an object go once it has been deleted, if it needs one.
std::optional<json::object> release_patch(base::JsonView deleted);

// Decides about `live`, which has the name that `action` was to create for `owner`: a patch that
// brings it in line, nothing if it serves as it is, or an error if it is another's.
base::Result<std::optional<json::object>> take_over(const Action& action, base::JsonView live,
                                                    const kube::Meta& owner);

// Whether a patch that names its version left the object at that version.
bool had_no_effect(const Action& action, base::JsonView reply);

}  // namespace rayway::plan
