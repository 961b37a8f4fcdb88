#include "ray/job/gang.hpp"

#include "ray/job/submitter.hpp"
#include "ray/names.hpp"

namespace rayway::ray {

const Scheduler* find_scheduler(const JobSpec& spec, const Settings& settings) {
  return spec.shares_cluster() ? nullptr : find_scheduler(settings);
}

Gang gang_of(const Job& job, const JobSpec& spec, const Cluster* cluster,
             const Settings& settings) {
  Gang gang;
  if (cluster != nullptr) {
    const ClusterSpec cluster_spec(*cluster);
    gang = Gang::of(*cluster, cluster_spec, settings);
    if (spec.mode() == SubmissionMode::batch_job && !job.status.is_finished()) {
      const json::value pod = submitter_template(spec, cluster_spec);
      gang.submitter = Gang::Group::of(submitter_group_name, base::JsonView(pod)["spec"]);
    }
  }
  gang.kind = jobs;
  gang.owner = job.meta;
  gang.labels = job.labels;
  gang.annotations = job.annotations;
  gang.job = job.meta.key.name;
  return gang;
}

}  // namespace rayway::ray
