#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"

// What IPv6 and a service mesh ask of a cluster; in feature/networking.cpp.
namespace rayway::ray {

inline constexpr std::string_view mesh_annotation = "rayway.dev/mesh";
inline constexpr std::string_view app_protocols_annotation = "rayway.dev/app-protocols";

// Start parameters that go on top of the group's own.
base::StringMap network_params(const Cluster& cluster, const Group& group,
                               const Settings& settings);

// A PUT to Serve's API, made fit for a head with this address.
std::string serve_config_for(std::string_view head_ip, std::string body);

// Tells Istio of the ports on which the nodes dial each other. Nothing unless it is asked for.
std::string mesh_service_name(const Cluster& cluster);
std::optional<json::object> build_mesh_service(const Cluster& cluster, const ClusterSpec& spec);

// Of a TCP port of the head Service.
std::string_view app_protocol(const Cluster& cluster, const ClusterSpec& spec,
                              std::string_view name, std::int64_t port);

}  // namespace rayway::ray
