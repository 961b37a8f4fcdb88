#include <cstring>

#include "base/text.hpp"
#include "checks/manifest/checks.hpp"
#include "checks/manifest/object_rules.hpp"
#include "kube/syntax.hpp"
#include "ray/cron_job.hpp"
#include "ray/job/validation.hpp"
#include "ray/service/validation.hpp"

// What an operator refuses after the API server has stored it.
namespace rayway::checks::manifest {
namespace {

constexpr std::size_t max_owner_name_size = 47;
constexpr std::size_t max_cron_job_name_size = 36;

// `advice` is the operator's form: "cause; fix", or only the fix.
void refuse(const Place& place, std::string_view advice, Reporter& reporter,
            Severity severity = Severity::error) {
  const std::size_t split = advice.rfind("; ");
  std::string fix(split == advice.npos ? advice : advice.substr(split + 2));
  if (!fix.empty() && fix[0] >= 'a' && fix[0] <= 'z')
    fix[0] = static_cast<char>(fix[0] - 'a' + 'A');
  reporter.add(
      rule::spec_refused, place,
      say("The operator refuses {} over {}{}{}.", title_of(*place.object), place.field,
          split == advice.npos ? "" : ": ", advice.substr(0, split == advice.npos ? 0 : split)),
      fix + ".", severity);
}

void check_cluster(const Cluster& cluster, const ray::Settings& settings, Reporter& reporter) {
  const Object& object = *cluster.place.object;
  for (const ray::Problem& problem : ray::validate(cluster.model, cluster.spec, settings)) {
    const Place place = cluster.at(problem.field);
    if (problem.kind == ray::Problem::Kind::spec || kind_of(object) == ray::clusters.kind) {
      // KubeRay accepts such a container when it is told to inject none.
      refuse(place, problem.message, reporter,
             error_if(!problem.message.contains(ray::wait_container_name)));
    }
  }
}

void check_job(const Place& place, JsonView spec, const ray::Settings& settings,
               Reporter& reporter) {
  const ray::Job job{.spec_text = base::to_text(spec.value())};
  for (const ray::Problem& problem : ray::validate_but_cluster(ray::JobSpec(job), settings)) {
    refuse({place.object, place.field + problem.field.substr(std::strlen("spec"))}, problem.message,
           reporter);
  }

  const std::string_view mode = spec["submissionMode"].text();
  const std::string_view rest =
      base::trim(first_command(base::trim(spec["entrypoint"].text())).rest, " \t\r\n;");
  if (!rest.empty() && !rest.starts_with('#') &&
      is_one_of(mode, {"", "K8sJobMode", "SidecarMode"})) {
    reporter.add(rule::entrypoint_split, place / "entrypoint",
                 say("Under KubeRay, only the first command in the entrypoint of {} runs on the "
                     "cluster; the submitter's shell takes the rest.",
                     title_of(*place.object)),
                 "Write it as: bash -c 'FIRST && SECOND'");
  }
}

void check_owner(const Object& object, const ray::Settings& settings, Reporter& reporter) {
  const Place place{&object, "spec"};
  const JsonView spec = place.root()["spec"];
  const std::string_view kind = kind_of(object);
  const std::size_t limit =
      kind == ray::cron_jobs.kind ? max_cron_job_name_size : max_owner_name_size;
  if (const std::string name = name_of(object);
      name.size() > limit || !kube::is_dns_1035_label(name)) {
    reporter.add(
        rule::spec_refused, {&object, "metadata.name"},
        say("KubeRay refuses {}, since Services are named after it. Its name has {} characters.",
            title_of(object), name.size()),
        say("Use at most {} lower-case letters, digits and hyphens, starting with a letter.",
            limit),
        Severity::warning);
  }
  if (!spec.present()) return;
  if (kind == ray::jobs.kind) check_job(place, spec, settings, reporter);
  if (kind == ray::cron_jobs.kind) {
    if (spec["jobTemplate"].present())
      check_job(place / "jobTemplate", spec["jobTemplate"], settings, reporter);
    for (const ray::Problem& problem : ray::validate(ray::CronJob::read(object.tree), settings)) {
      if (!problem.field.starts_with("spec.jobTemplate"))
        refuse({&object, problem.field}, problem.message, reporter);
    }
  }
  if (kind == ray::serve_services.kind) {
    const ray::Service service = ray::Service::read(object.tree);
    for (const ray::Problem& problem :
         ray::validate_but_cluster(service, ray::ServiceSpec(service), settings)) {
      const bool lacks_fix =
          problem.field == "spec.serveConfigV2" && !problem.message.contains("; ");
      refuse({&object, problem.field}, problem.message + (lacks_fix ? "; correct it" : ""),
             reporter);
    }
  }
}

}  // namespace

void check_specs(const Scene& scene, Reporter& reporter) {
  for (const Cluster& cluster : scene.clusters)
    check_cluster(cluster, scene.inventory.settings, reporter);
  for (const Object& object : scene.inventory.objects) {
    if (is_ray_object(object) && kind_of(object) != ray::clusters.kind)
      check_owner(object, scene.inventory.settings, reporter);
  }
}

}  // namespace rayway::checks::manifest
