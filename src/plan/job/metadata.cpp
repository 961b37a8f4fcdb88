#include <algorithm>

#include "kube/finalizers.hpp"
#include "plan/job/policies.hpp"
#include "ray/gateway_access.hpp"
#include "ray/names.hpp"

namespace rayway::plan::job {
namespace {

// Two patches of one version would conflict; the later one waits for the next pass.
void patch_metadata(Pass& pass, json::object metadata) {
  if (std::ranges::contains(pass.plan.actions, ray::jobs, &Action::resource)) return;
  pass.patch(ray::jobs, pass.job.meta, {{"metadata", std::move(metadata)}}, ray::jobs.kind);
}

}  // namespace

bool ensure_metadata(Pass& pass) {
  json::object urls = ray::url_annotation_patch({.role = ray::Role::job, .key = pass.job.meta.key},
                                                pass.job.annotations, pass.settings.gateway);
  if (urls.empty() && pass.job.has_finalizer()) return true;
  json::array finalizers = kube::with_finalizer(pass.job.finalizers, ray::job_finalizer);
  patch_metadata(pass, {{"annotations", std::move(urls)}, {"finalizers", std::move(finalizers)}});
  return false;
}

void save_session(Pass& pass, const std::string& name) {
  const ray::Session session{pass.job.attempt(), name, pass.head->meta.uid};
  patch_metadata(pass, {{"annotations", {{ray::annotation::session, session.text()}}}});
}

void remove_finalizer(Pass& pass) {
  if (pass.job.has_finalizer())
    patch_metadata(
        pass, {{"finalizers", kube::without_finalizer(pass.job.finalizers, ray::job_finalizer)}});
}

}  // namespace rayway::plan::job
