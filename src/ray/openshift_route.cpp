#include "ray/openshift_route.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ray/services.hpp"

namespace rayway::ray {

// OpenShift makes NAME-NAMESPACE one label of a host. KubeRay cuts the name at this length.
std::string route_name(const Cluster& cluster) {
  constexpr std::size_t room = 51;
  const std::size_t size = room - std::min(cluster.meta.key.ns.size(), room - 1);
  const std::string name = (cluster.meta.key.name + "-head-route").substr(0, size);
  return std::string(base::trim(name, "-"));
}

// With the labels, the annotations and the back end that the Ingress would have.
json::object build_route(const Cluster& cluster, const ClusterSpec& spec,
                         std::string_view head_service) {
  const json::value ingress = build_ingress(cluster, spec, head_service);
  const base::JsonView rule = base::JsonView(ingress)["spec"]["rules"].at(0)["http"]["paths"].at(0);
  json::object body{{"to", {{"kind", "Service"}, {"name", head_service}, {"weight", 100}}},
                    {"wildcardPolicy", "None"}};
  base::object_at(body, "port")["targetPort"] =
      rule["backend"]["service"]["port"]["number"].value();
  if (rule["path"].text() != "/") body["path"] = rule["path"].value();

  json::object route{{"apiVersion", openshift_routes.api_version},
                     {"kind", openshift_routes.kind},
                     {"metadata", base::JsonView(ingress)["metadata"].value()},
                     {"spec", std::move(body)}};
  base::object_at(route, "metadata")["name"] = route_name(cluster);
  return route;
}

}  // namespace rayway::ray
