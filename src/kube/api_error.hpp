#pragma once

#include <string_view>

#include "base/json.hpp"
#include "base/result.hpp"

namespace rayway::kube {

// The error that a Status object describes.
base::Error read_status(base::JsonView status);
// The error in a reply, whose body need not be a Status: a proxy may have sent it.
base::Error read_failure(int status, std::string_view body);

// The request certainly had no effect. A server error may come after a write, or before one
// that is still under way.
bool is_refusal(const base::Error& error);
bool is_not_found(const base::Error& error);
// A stale resourceVersion or a failed precondition.
bool is_conflict(const base::Error& error);
bool is_already_exists(const base::Error& error);
bool is_forbidden(const base::Error& error);

}  // namespace rayway::kube
