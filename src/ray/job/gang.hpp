#pragma once

#include "ray/job/job.hpp"
#include "ray/job/spec.hpp"
#include "ray/scheduler/scheduler.hpp"

namespace rayway::ray {

// Null for a job on an existing cluster, whose submitter is an ordinary pod.
const Scheduler* find_scheduler(const JobSpec& spec, const Settings& settings);

// `cluster` is null while the job has none.
Gang gang_of(const Job& job, const JobSpec& spec, const Cluster* cluster, const Settings& settings);

}  // namespace rayway::ray
