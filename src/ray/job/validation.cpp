#include "ray/job/validation.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "base/text.hpp"
#include "kube/syntax.hpp"
#include "ray/job/children.hpp"
#include "ray/job/gang.hpp"
#include "ray/job/submitter.hpp"
#include "ray/template_shape.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

void check_mode(Problems& problems, const JobSpec& spec) {
  const SubmissionMode mode = spec.mode();
  problems.refuse_if(mode == SubmissionMode::batch_job && spec.mode_name() != "K8sJobMode",
                     "spec.submissionMode",
                     "is unknown; use K8sJobMode, HTTPMode, SidecarMode or InteractiveMode");
  problems.refuse_if(mode == SubmissionMode::interactive && spec.number("backoffLimit") > 0,
                     "spec.backoffLimit",
                     "a job that its user submits cannot be retried; remove it");
  if (mode != SubmissionMode::sidecar) return;
  for (const std::string_view key : {"submitterPodTemplate", "submitterConfig"}) {
    problems.refuse_if(spec[key].present(), std::format("spec.{}", key),
                       "SidecarMode has no submitter pod; remove it");
  }
  const JsonView head = spec["rayClusterSpec"]["headGroupSpec"]["template"]["spec"];
  const std::string field = "spec.rayClusterSpec.headGroupSpec.template.spec.";
  const std::string_view restart = head["restartPolicy"].text();
  problems.refuse_if(!restart.empty() && restart != "Never", field + "restartPolicy",
                     "SidecarMode needs a head that does not restart; remove it");
  problems.refuse_if(head["containers"].find("name", submitter_container_name).present(),
                     field + "containers",
                     std::format("SidecarMode adds {}; rename yours", submitter_container_name));
}

void check_shared_cluster(Problems& problems, const JobSpec& spec) {
  problems.refuse_if(!kube::is_dns_subdomain(spec.selected_cluster()), "spec.clusterSelector",
                     std::format("names no cluster; set the key {} to one's name", label::cluster));
  problems.refuse_if(spec.mode() == SubmissionMode::sidecar, "spec.submissionMode",
                     "SidecarMode needs a cluster of its own; use another mode");
  problems.refuse_if(spec["suspend"].is_true(), "spec.suspend",
                     "a job on an existing cluster cannot be suspended; remove it");
  problems.refuse_if(spec.number("backoffLimit") > 0, "spec.backoffLimit",
                     "each retry needs a new cluster; remove it, or clusterSelector");
}

void check_numbers(Problems& problems, const JobSpec& spec) {
  for (const std::string_view key : {"activeDeadlineSeconds", "preRunningDeadlineSeconds"}) {
    problems.refuse_if(spec[key].present() && spec.number(key) <= 0, std::format("spec.{}", key),
                       "is not positive; remove it, or set it to 1 or more");
  }
  problems.refuse_if(spec.number("backoffLimit") < 0, "spec.backoffLimit",
                     "is negative; set it to 0 or more");
  problems.refuse_if(spec.submitter_retries() < 0, "spec.submitterConfig.backoffLimit",
                     "is negative; set it to 0 or more");
}

void check_submission(Problems& problems, const JobSpec& spec) {
  if (const auto env = spec.runtime_env(); !env) {
    problems.refuse_if(true, "spec.runtimeEnvYAML",
                       env.error().message + "; write a YAML mapping, such as pip: [requests]");
  }
  if (const auto resources = spec.entrypoint_resources(); !resources) {
    problems.refuse_if(true, "spec.entrypointResources",
                       resources.error().message + R"(; write JSON, such as {"name": 1})");
  }
  const std::string_view id = spec["jobId"].text();
  problems.refuse_if(id.contains('/') || base::printable(id) != id || id.contains('\n'),
                     "spec.jobId",
                     "Ray puts it in paths; write it without slashes and control characters");
  const SubmissionMode mode = spec.mode();
  if (mode == SubmissionMode::http || mode == SubmissionMode::interactive) return;
  problems.refuse_if(submission_variable(spec, id).size() > max_submission_bytes, "spec",
                     std::format("entrypoint, runtimeEnvYAML and metadata pass {} KiB; move the "
                                 "bulk into a file, or use HTTPMode",
                                 max_submission_bytes / 1024));
  const JsonView pod = spec["submitterPodTemplate"];
  if (!pod.present()) return;
  if (const auto part = find_misshapen(pod)) {
    problems.refuse_if(true, "spec.submitterPodTemplate." + part->path,
                       std::format("write it as {}", part->expected));
  }
  problems.refuse_if(!pod["spec"]["containers"].at(0).present(),
                     "spec.submitterPodTemplate.spec.containers",
                     "is empty; add the container that submits");
}

void check_rule_order(Problems& problems, const std::vector<DeletionRule>& rules) {
  std::map<std::string_view, std::map<Deletion, const DeletionRule*>> by_condition;
  for (const DeletionRule& rule : rules) {
    auto& group = by_condition[rule.phase.empty() ? rule.ray_state : rule.phase];
    problems.refuse_if(!group.emplace(rule.policy, &rule).second, rule.field,
                       "repeats an earlier rule's policy and condition; remove one");
  }
  for (auto& [condition, group] : by_condition) {
    group.erase(Deletion::none);
    const DeletionRule* weaker = nullptr;
    for (const auto& [policy, rule] : group) {
      problems.refuse_if(weaker != nullptr && rule->ttl_seconds < weaker->ttl_seconds, rule->field,
                         "comes before a weaker rule; let ttlSeconds rise from DeleteWorkers to "
                         "DeleteCluster to DeleteSelf");
      weaker = rule;
    }
  }
}

void check_strategy(Problems& problems, const JobSpec& spec) {
  const JsonView strategy = spec["deletionStrategy"];
  const bool has_rules = !strategy["deletionRules"].items().empty();
  const bool shuts_down = spec["shutdownAfterJobFinishes"].is_true();
  const bool has_either = strategy["onSuccess"].present() || strategy["onFailure"].present();
  const bool has_both =
      strategy["onSuccess"]["policy"].present() && strategy["onFailure"]["policy"].present();
  problems.refuse_if(has_rules ? has_either : !has_both, "spec.deletionStrategy",
                     "set either deletionRules, or both onSuccess.policy and onFailure.policy");
  problems.refuse_if(has_rules && shuts_down, "spec.shutdownAfterJobFinishes",
                     "cannot be combined with deletionRules; remove one");
  const std::vector<DeletionRule> rules = spec.deletion_rules();
  for (const DeletionRule& rule : rules) {
    const bool harms_cluster = rule.policy == Deletion::workers || rule.policy == Deletion::cluster;
    problems.refuse_if(harms_cluster && spec.shares_cluster(), rule.field,
                       "an existing cluster is never deleted; use DeleteSelf or DeleteNone");
    problems.refuse_if(rule.policy == Deletion::workers &&
                           spec["rayClusterSpec"]["enableInTreeAutoscaling"].is_true(),
                       rule.field, "the autoscaler would undo DeleteWorkers; use another policy");
    problems.refuse_if(!has_rules && shuts_down && rule.policy == Deletion::none, rule.field,
                       "DeleteNone contradicts shutdownAfterJobFinishes; change one");
    problems.refuse_if(rule.ray_state.empty() == rule.phase.empty(), rule.field,
                       "set exactly one of jobStatus and jobDeploymentStatus");
    problems.refuse_if(has_rules && rule.ttl_seconds < 0, rule.field,
                       "ttlSeconds is negative; set it to 0 or more");
  }
  check_rule_order(problems, rules);
}

void check_scheduler(Problems& problems, const JobSpec& spec, const Settings& settings) {
  const Scheduler* const scheduler = find_scheduler(spec, settings);
  if (scheduler == nullptr || scheduler->takes_submitter_pods()) return;
  problems.refuse_if(spec.mode() == SubmissionMode::batch_job, "spec.submissionMode",
                     std::format("the operator runs with {}, which has no place for the submitter "
                                 "pod of K8sJobMode; use SidecarMode or HTTPMode",
                                 scheduler->flag()));
}

}  // namespace

std::vector<Problem> validate_submission(const JobSpec& spec) {
  Problems problems;
  check_submission(problems, spec);
  return {problems.begin(), problems.end()};
}

std::vector<Problem> validate_deletion(const JobSpec& spec, const Settings& settings) {
  Problems problems;
  const std::int64_t ttl = spec.number("ttlSecondsAfterFinished");
  problems.refuse_if(ttl < 0, "spec.ttlSecondsAfterFinished", "is negative; set it to 0 or more");
  problems.refuse_if(ttl > 0 && !spec["shutdownAfterJobFinishes"].is_true(),
                     "spec.ttlSecondsAfterFinished",
                     "has no effect without shutdownAfterJobFinishes; set that, or remove this");
  if (spec["deletionStrategy"].present()) {
    problems.refuse_if(!settings.allow_deletion_policies, "spec.deletionStrategy",
                       "the feature gate RayJobDeletionPolicy is off; turn it on, or remove this");
    check_strategy(problems, spec);
  }
  return {problems.begin(), problems.end()};
}

std::vector<Problem> validate_but_cluster(const JobSpec& spec, const Settings& settings) {
  Problems problems;
  check_mode(problems, spec);
  if (spec.shares_cluster()) check_shared_cluster(problems, spec);
  problems.refuse_if(!spec.shares_cluster() && !spec["rayClusterSpec"].present(), "spec",
                     "has no cluster; set rayClusterSpec or clusterSelector");
  problems.refuse_if(spec["suspend"].is_true() && !spec["shutdownAfterJobFinishes"].is_true(),
                     "spec.suspend", "deletes the cluster; also set shutdownAfterJobFinishes");
  check_numbers(problems, spec);
  check_submission(problems, spec);
  check_scheduler(problems, spec, settings);
  problems.append_range(validate_deletion(spec, settings));
  return {problems.begin(), problems.end()};
}

std::vector<Problem> validate(const Job& job, const JobSpec& spec, const Settings& settings) {
  std::vector<Problem> problems = validate_but_cluster(spec, settings);
  if (spec.shares_cluster() || !spec["rayClusterSpec"].present()) return problems;
  problems.append_range(
      validate_within(outline_cluster(job, spec, job.stem()), "rayClusterSpec", settings));
  return problems;
}

}  // namespace rayway::ray
