#pragma once

#include <string>
#include <string_view>

#include "ray/cluster.hpp"
#include "ray/cluster_spec.hpp"
#include "ray/job/job.hpp"
#include "ray/job/spec.hpp"
#include "ray/settings.hpp"

// The container that submits a job and prints its log; scripts/submit_job.py is its program.
namespace rayway::ray {

inline constexpr std::string_view order_volume_name = "rayway-order";

// The job's own pod template, or the default one.
json::object submitter_template(const JobSpec& spec, const ClusterSpec& cluster);
json::object build_submitter_job(const Job& job, const JobSpec& spec, const Cluster& cluster,
                                 const Settings& settings);
void add_sidecar_submitter(json::object& head_template, const Job& job, const JobSpec& spec,
                           const Cluster& cluster, const Settings& settings);

// The submission as the submitter's environment holds it.
std::string submission_variable(const JobSpec& spec, std::string_view job_id);

}  // namespace rayway::ray
