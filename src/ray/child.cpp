#include "ray/child.hpp"

#include "kube/managed.hpp"
#include "ray/names.hpp"

namespace rayway::ray {

using base::JsonView;

Child Child::read(JsonView object) {
  const JsonView labels = object["metadata"]["labels"];
  const JsonView cluster =
      (labels[label::cluster].present() ? labels : object["spec"]["selector"])[label::cluster];
  Child child{
      .meta = kube::read_meta(object),
      .controller_kind = kube::controller_of(object)["kind"].string(),
      .is_head_service = labels[label::node_type].text() == to_string(NodeType::head),
      .text = base::to_text(kube::trim_for_update(object)),
  };
  child.owner = {child.meta.key.ns, cluster.string()};
  child.text.shrink_to_fit();
  return child;
}

json::value Child::parsed() const { return base::parse_json(text).value_or(nullptr); }

// A slice inherits the labels of its Service.
HeadEndpoints HeadEndpoints::read(JsonView object) {
  const JsonView labels = object["metadata"]["labels"];
  HeadEndpoints slice{.meta = kube::read_meta(object),
                      .service = labels["kubernetes.io/service-name"].string()};
  slice.owner = {slice.meta.key.ns, labels[label::cluster].string()};
  for (const JsonView endpoint : object["endpoints"].items()) {
    if (endpoint["conditions"]["ready"].boolean().value_or(true)) {
      slice.addresses.push_back(endpoint["addresses"].at(0).string());
      slice.pods.push_back(endpoint["targetRef"]["uid"].string());
    }
  }
  return slice;
}

}  // namespace rayway::ray
