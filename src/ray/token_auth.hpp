#pragma once

#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"

namespace rayway::ray {

inline constexpr std::size_t token_size = 32;
inline constexpr std::string_view token_key = "auth_token";
inline constexpr std::string_view mode_variable = "RAY_AUTH_MODE";
inline constexpr std::string_view token_variable = "RAY_AUTH_TOKEN";
inline constexpr std::string_view token_path_variable = "RAY_AUTH_TOKEN_PATH";
inline constexpr std::string_view delegation_variable = "RAY_ENABLE_K8S_TOKEN_AUTH";

// Whether `authOptions` turns tokens on. An empty mode does, as the API documents.
bool asks_for_token(const ClusterSpec& spec);
// Whether Ray is to have Kubernetes review each token.
bool delegates_auth(const ClusterSpec& spec);

// Whether the operator makes the token; otherwise there is none, or the user brings it.
bool needs_token_secret(const ClusterSpec& spec);
// The Secret without its token, which `with_token` adds from `token_size` random bytes.
json::object build_token_secret(const Cluster& cluster);
json::object with_token(json::object secret, std::string_view random_bytes);

// Tells a container that runs `ray` whether to use a token, and which.
void add_auth(json::object& pod_spec, json::object& container, const Cluster& cluster,
              const ClusterSpec& spec);

}  // namespace rayway::ray
