#include "ray/job/submitter_state.hpp"

#include <format>

#include "kube/injection.hpp"
#include "ray/job/submitter.hpp"
#include "ray/names.hpp"

namespace rayway::ray {

using base::JsonView;

SubmitterJob SubmitterJob::read(JsonView object) {
  const JsonView conditions = object["status"]["conditions"];
  const JsonView failure = conditions.find("type", "Failed");
  const bool failed = failure["status"].text() == "True";
  return {
      .meta = kube::read_meta(object),
      .job_name = kube::controller_of(object)["name"].string(),
      .attempt = object["metadata"]["annotations"][annotation::attempt].string(),
      .suspended = object["spec"]["suspend"].is_true(),
      .finished = failed || conditions.find("type", "Complete")["status"].text() == "True",
      .failure =
          failed ? std::format("{}: {}", failure["reason"].text(), failure["message"].text()) : ""};
}

SubmitterPod SubmitterPod::read(JsonView object) {
  const JsonView controller = kube::controller_of(object);
  SubmitterPod pod{
      .meta = kube::read_meta(object),
      .created = object["metadata"]["creationTimestamp"].string(),
      .container = controller["kind"].text() == clusters.kind
                       ? std::string(submitter_container_name)
                       : kube::first_container(object["spec"])["name"].string(),
      .takes_orders = object["spec"]["volumes"].find("name", order_volume_name).present(),
      .order = object["metadata"]["annotations"][annotation::submitter_order].string()};
  pod.owner = {pod.meta.key.ns, controller["name"].string()};

  const JsonView status = object["status"]["containerStatuses"].find("name", pod.container);
  const JsonView end = status["state"]["terminated"];
  const std::string_view phase = object["status"]["phase"].text();
  pod.restarts = status["restartCount"].integer().value_or(0);
  if (end.present() || phase == "Failed" || phase == "Succeeded") {
    pod.stage = Stage::ended;
    pod.exit_code = end["exitCode"].integer().value_or(phase == "Succeeded" ? 0 : 1);
  } else if (status["state"]["running"].present()) {
    pod.stage = Stage::running;
  } else {
    pod.obstacle = find_obstacle(object);
  }
  if (pod.takes_orders && end.present()) {
    const json::value verdict = base::parse_json(end["message"].text()).value_or(nullptr);
    pod.verdict = JobReport::read(verdict);
    pod.refused = JsonView(verdict)["refused"].is_true();
  }
  return pod;
}

}  // namespace rayway::ray
