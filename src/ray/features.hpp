#pragma once

#include <string_view>

#include "base/json.hpp"
#include "base/result.hpp"
#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/settings.hpp"
#include "ray/validation.hpp"

// What optional features add to a pod that is otherwise complete, and what they refuse. Each is
// in the file of feature/ that its comment names.
namespace rayway::ray {

struct Subject {
  const Cluster& cluster;
  const ClusterSpec& spec;
  const Settings& settings;
};

struct PodDraft : Subject {
  const Group& group;
  // The head Service's full name in DNS.
  std::string_view head_host;
  json::object& pod;

  [[nodiscard]] bool is_head() const { return group.type == NodeType::head; }
  [[nodiscard]] json::object& metadata() const { return base::object_at(pod, "metadata"); }
  [[nodiscard]] json::object& pod_spec() const { return base::object_at(pod, "spec"); }
  // Adding a container ends the life of this reference.
  [[nodiscard]] json::object& ray_container() const {
    return base::array_at(pod_spec(), "containers").front().as_object();
  }
};

// fault_tolerance.cpp
void add_fault_tolerance(const PodDraft& draft);
void check_fault_tolerance(const Subject& subject, Problems& problems);

// mutual_tls.cpp
void add_mutual_tls(const PodDraft& draft);
void check_mutual_tls(const Subject& subject, Problems& problems);

// history.cpp
void add_history_collector(const PodDraft& draft);
void check_history_collector(const Subject& subject, Problems& problems);

// network_policy.cpp
void check_network_policy(const Subject& subject, Problems& problems);

// draining.cpp
void add_draining(const PodDraft& draft);

// networking.cpp: address families and service meshes.
void add_networking(const PodDraft& draft);
void check_networking(const Subject& subject, Problems& problems);

// pod_defaults.cpp: what the operator's configuration file adds.
void add_pod_defaults(const PodDraft& draft);

// scheduling.cpp
void add_scheduling(const PodDraft& draft);
void check_scheduling(const Subject& subject, Problems& problems);
base::Result<> check_scheduler_choice(const Settings& settings);

}  // namespace rayway::ray
