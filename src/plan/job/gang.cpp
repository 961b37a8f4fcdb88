#include "ray/job/gang.hpp"

#include <format>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "plan/job/policies.hpp"
#include "ray/job/children.hpp"

namespace rayway::plan::job {
namespace {

// The kinds are not watched, so one that somebody deletes is missed for this long.
constexpr base::Duration recheck_interval = std::chrono::minutes(5);

bool is_in_place(Pass& pass, const Action& action, bool recheck) {
  const auto known = pass.plan.memory.ensured.find(action.subject);
  return known != pass.plan.memory.ensured.end() &&
         known->second.fingerprint == base::fingerprint(base::to_text(action.body)) &&
         !(recheck && pass.has_come(known->second.at + recheck_interval));
}

std::vector<std::string> find_idle_labels(const Pass& pass) {
  if (!pass.spec.shares_cluster()) {
    const ray::Cluster outline = ray::outline_cluster(pass.job, pass.spec, pass.job.stem());
    return ray::find_idle_labels(outline, ray::ClusterSpec(outline), pass.settings);
  }
  std::vector<std::string> notes;
  for (const auto& [key, value] : pass.job.labels) {
    if (!ray::is_scheduler_label(key)) continue;
    notes.push_back(std::format("{}: has no effect on a job that uses an existing cluster",
                                ray::label_field(key)));
  }
  return notes;
}

}  // namespace

void note_idle_labels(Pass& pass) {
  if (const auto notes = find_idle_labels(pass); !notes.empty()) {
    pass.plan.events.push_back({true, "SpecNotApplied", base::join(notes, "; ")});
  }
}

std::optional<std::string> ensure_gang(Pass& pass, const ray::Cluster* cluster) {
  const ray::Scheduler* const scheduler = ray::find_scheduler(pass.spec, pass.settings);
  if (scheduler == nullptr) return std::nullopt;
  const bool under_way = cluster != nullptr && !pass.job.status.is_finished();
  std::optional<std::string> wait;
  for (ray::GangObject& object :
       scheduler->objects(ray::gang_of(pass.job, pass.spec, cluster, pass.settings))) {
    const std::string name(base::object_at(object.body, "metadata")["name"].as_string());
    Action action{.verb = Action::Verb::ensure,
                  .resource = object.resource,
                  .name = name,
                  .body = std::move(object.body),
                  .subject = std::format("{} {}", object.resource.kind, name),
                  .optional = !under_way};
    if (!is_in_place(pass, action, under_way)) wait = pass.add(std::move(action));
  }
  return wait;
}

void plan_gang(Pass& pass) {
  const bool has_cluster =
      pass.cluster != nullptr && pass.owns(pass.cluster->meta) && !pass.cluster->meta.terminating;
  const std::string& phase = pass.status.phase;
  // The room is about to be asked for again.
  if (!has_cluster && (phase.empty() || phase == ray::phase::initializing)) return;
  ensure_gang(pass, has_cluster ? pass.cluster : nullptr);
}

}  // namespace rayway::plan::job
