#include "ray/job/children.hpp"

#include <format>

#include "base/encoding.hpp"
#include "kube/children.hpp"
#include "ray/job/gang.hpp"
#include "ray/job/submitter.hpp"
#include "ray/names.hpp"
#include "ray/owned.hpp"
#include "ray/services.hpp"

namespace rayway::ray {

Cluster outline_cluster(const Job& job, const JobSpec& spec, std::string name) {
  Cluster cluster{.meta = {.key = {job.meta.key.ns, std::move(name)}},
                  .origin_kind = std::string(jobs.kind),
                  .labels = job.labels,
                  .annotations = job.annotations,
                  .spec_text = base::to_text(spec["rayClusterSpec"].value())};
  for (const std::string_view own :
       {annotation::session, annotation::url, annotation::dashboard_url}) {
    cluster.annotations.erase(std::string(own));
  }
  return cluster;
}

json::object build_job_cluster(const Job& job, const JobSpec& spec, const Settings& settings) {
  Cluster outline = outline_cluster(job, spec, job.status.cluster_name);
  base::StringMap labels = origin_labels(jobs, job.meta.key.name);
  labels.emplace(label::submission_mode, spec.mode_name());
  labels.merge(base::StringMap(job.labels));

  json::object body = owned_cluster_spec(spec["rayClusterSpec"]);
  if (spec.mode() == SubmissionMode::sidecar) {
    outline.annotations[std::string(annotation::keep_head_down)] = "true";
    add_sidecar_submitter(base::object_at(base::object_at(body, "headGroupSpec"), "template"), job,
                          spec, outline, settings);
  }
  if (const Scheduler* scheduler = find_scheduler(spec, settings)) {
    outline.spec_text = base::to_text(body);
    for (const auto& [key, value] : scheduler->briefing(gang_of(job, spec, &outline, settings))) {
      outline.annotations[key] = value;
    }
  }
  json::object cluster = kube::new_child(jobs, job.meta, clusters, job.status.cluster_name, labels);
  base::object_at(cluster, "metadata")["annotations"] = base::to_object(outline.annotations);
  cluster["spec"] = std::move(body);
  return cluster;
}

std::string dashboard_url(const Cluster& cluster, const Settings& settings) {
  const ClusterSpec spec(cluster);
  const json::value service = build_head_service(cluster, spec, settings);
  const auto port =
      base::JsonView(service)["spec"]["ports"].find("name", "dashboard")["port"].integer();
  const std::string& live = cluster.status.head_service_name;
  return std::format("{}.{}.svc.{}:{}", live.empty() ? head_service_name(cluster, spec) : live,
                     cluster.meta.key.ns, settings.cluster_domain,
                     port.value_or(dashboard_port.of(spec.head())));
}

json::object build_failure_secret(const Job& job, std::int64_t number,
                                  const FailureRecord& record) {
  json::object secret =
      kube::new_child(jobs, job.meta, kube::secrets, failure_secret_name(job.meta.key.name, number),
                      origin_labels(jobs, job.meta.key.name));
  secret["data"] = {{"reason", base::to_base64(record.reason)},
                    {"message", base::to_base64(record.message)},
                    {"log", base::to_base64(record.log)}};
  return secret;
}

}  // namespace rayway::ray
