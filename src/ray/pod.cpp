#include "ray/pod.hpp"

#include "base/text.hpp"
#include "kube/injection.hpp"
#include "ray/certificates.hpp"
#include "ray/change_options.hpp"
#include "ray/drift.hpp"
#include "ray/head_access.hpp"
#include "ray/spec_hash.hpp"
#include "ray/traits.hpp"
#include "ray/wait_container.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

NodeType read_type(std::string_view text) {
  for (const NodeType type : {NodeType::head, NodeType::worker}) {
    if (text == to_string(type)) return type;
  }
  return NodeType::other;
}

Pod::Phase read_phase(std::string_view text) {
  if (text == "Failed" || text == "Succeeded") return Pod::Phase::finished;
  return text == "Running" ? Pod::Phase::running : Pod::Phase::pending;
}

Pod::Stamp read_stamp(std::string_view version) {
  if (version.empty()) return Pod::Stamp::none;
  return version == spec_hash_version ? Pod::Stamp::rayway : Pod::Stamp::foreign;
}

base::Time read_time(JsonView time) { return base::parse_time(time.text()).value_or(base::Time()); }

// What drains and rolls go by.
void read_making(Pod& pod, JsonView annotations, JsonView spec) {
  const JsonView ray = kube::first_container(spec);
  if (annotations[annotation::group_hash].text().starts_with(group_hash_prefix)) {
    pod.group_hash = annotations[annotation::group_hash].string();
  } else if (pod.type != NodeType::other) {
    pod.traits = fingerprint_traits(spec);
  }
  pod.image = ray["image"].string();
  pod.declared_version = annotations[annotation::declared_version].string();
  pod.drains_itself = has_drain_hook(ray);
  pod.grace_period =
      std::chrono::seconds(spec["terminationGracePeriodSeconds"].integer().value_or(0));
  pod.drain_deadline = base::parse_time(annotations[annotation::drain_until].text());
}

}  // namespace

Pod Pod::read(JsonView object) {
  const JsonView labels = object["metadata"]["labels"];
  const JsonView annotations = object["metadata"]["annotations"];
  const JsonView status = object["status"];
  const JsonView index =
      labels[labels[label::replica_index].present() ? label::replica_index : label::worker_index];
  const std::string_view signal = annotations[annotation::head_address].text();
  Pod pod{
      .meta = kube::read_meta(object),
      .group = labels[label::group].string(),
      .replica_name = labels[label::replica_name].string(),
      .replica_index = base::parse_number<std::int32_t>(index.text()),
      .host_index = base::parse_number<std::int32_t>(labels[label::host_index].text()).value_or(0),
      .type = read_type(labels[label::node_type].text()),
      .phase = read_phase(status["phase"].text()),
      .stamp = read_stamp(annotations[annotation::hash_version].text()),
      .signal = std::string(signal.substr(0, signal.find('\n'))),
      .spec_hash = annotations[annotation::spec_hash].string(),
      .ip = status["podIP"].string(),
      .node = object["spec"]["nodeName"].string(),
      .created = read_time(object["metadata"]["creationTimestamp"]),
      .deletion_deadline = base::parse_time(object["metadata"]["deletionTimestamp"].text()),
  };
  pod.owner = {pod.meta.key.ns, labels[label::cluster].string()};
  const JsonView ray = status["containerStatuses"].find(
      "name", kube::first_container(object["spec"])["name"].text());
  const JsonView readiness = status["conditions"].find("type", "Ready");
  // A sidecar can keep a pod Running long after Ray has gone.
  pod.dead = pod.phase == Phase::finished || (object["spec"]["restartPolicy"].text() == "Never" &&
                                              ray["state"]["terminated"].present());
  pod.ready = pod.phase == Phase::running && !pod.dead && readiness["status"].text() == "True";
  pod.marked_to_serve = labels[label::serve].text() == "true";
  pod.ray_restarted = ray["restartCount"].integer() > 0;
  if (pod.ready) {
    pod.ready_since = read_time(readiness["lastTransitionTime"]);
    pod.ray_started = read_time(ray["state"]["running"]["startedAt"]);
  }
  pod.meshed = kube::has_mesh_proxy(object["spec"]);
  pod.awaits_signal = pod.phase == Phase::pending &&
                      object["spec"]["volumes"].find("name", signal_volume_name).present();
  if (pod.type == NodeType::head) {
    const HeadAccess access = HeadAccess::of_pod(object);
    pod.token_secret = access.token.secret;
    pod.tls_secret = access.tls_secret;
  }
  pod.certified_ip = annotations[annotation::certified_ip].text();
  read_making(pod, annotations, object["spec"]);
  if (!pod.ready) pod.obstacle = find_obstacle(object);
  return pod;
}

}  // namespace rayway::ray
