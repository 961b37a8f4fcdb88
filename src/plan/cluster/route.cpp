#include <algorithm>

#include "plan/cluster/children.hpp"
#include "plan/cluster/security.hpp"
#include "ray/openshift_route.hpp"

namespace rayway::plan::cluster {
namespace {

using State = Listing<ray::Child>::State;

bool has_own(const Pass& pass, const Refs<ray::Child>& children) {
  return std::ranges::any_of(children, [&](const auto& child) {
    return child->meta.controller_uid == pass.cluster.meta.uid;
  });
}

// Whichever exists stays, since a change would move the dashboard. For a host of the user's,
// OpenShift turns an Ingress into a Route itself, certificate included.
bool wants_route(const Pass& pass) {
  const Listing<ray::Child>& routes = pass.observed.routes;
  const base::JsonView head = pass.spec.head().spec;
  if (!head["enableIngress"].is_true() || routes.state == State::unserved ||
      pass.settings.ingress_on_openshift) {
    return false;
  }
  if (has_own(pass, routes.items)) return true;
  return !has_own(pass, pass.observed.ingresses) &&
         (head["ingressOptions"]["host"].text().empty() || routes.state == State::pending);
}

}  // namespace

bool wants_ingress(const Pass& pass) {
  return pass.spec.head().spec["enableIngress"].is_true() && !wants_route(pass);
}

void plan_route(Pass& pass) {
  const Listing<ray::Child>& routes = pass.observed.routes;
  const bool wanted = wants_route(pass);
  if (wanted && routes.state == State::failing) {
    pass.unapplied.push_back("spec.headGroupSpec.enableIngress: " + routes.error);
  }
  if (routes.state != State::listed) return;

  std::optional<json::object> desired;
  if (wanted) desired = ray::build_route(pass.cluster, pass.spec, pass.head_service_name);
  plan_optional(pass, ray::openshift_routes, routes.items, ray::route_name(pass.cluster),
                std::move(desired));
  const base::JsonView options = pass.spec.head().spec["ingressOptions"];
  if (wanted && (!options["host"].text().empty() || !options["tls"].items().empty())) {
    pass.unapplied.emplace_back(
        "spec.headGroupSpec.ingressOptions: the Route takes neither host nor tls; set host and "
        "delete the Route to get an Ingress");
  }
}

}  // namespace rayway::plan::cluster
