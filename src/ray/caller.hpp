#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/head_access.hpp"

// A head that has Kubernetes review its tokens takes no token of Ray's. The operator, the gateway
// and submitters call it as a ServiceAccount that may use this one cluster and nothing else, since
// the head sees the token.
namespace rayway::ray {

inline constexpr std::string_view caller_token_key = "token";

// Of the account, its Role, their binding and the Secret.
std::string caller_name(std::string_view cluster);

json::object build_caller_account(const Cluster& cluster);
json::object build_caller_role(const Cluster& cluster);
json::object build_caller_binding(const Cluster& cluster);
// Kubernetes puts the token in it, and deletes it if the account is missing.
json::object build_caller_secret(const Cluster& cluster);

// For a container that calls the dashboard and is no part of Ray, whichever token the head takes.
void lend_token(json::object& container, const TokenSource& source);

}  // namespace rayway::ray
