#include "base/text.hpp"
#include "checks/manifest/scene.hpp"
#include "kube/meta.hpp"
#include "ray/networking.hpp"
#include "ray/pod_builder.hpp"
#include "ray/start_command.hpp"
#include "ray/token_auth.hpp"
#include "ray/validation.hpp"

namespace rayway::checks::manifest {
namespace {

JsonView descend(JsonView tree, std::string_view field) {
  for (const std::string_view key : base::split(field, '.')) tree = tree[key];
  return tree;
}

// Nothing for a kind without pods. A Pod is its own template.
std::optional<std::string_view> template_field(const Object& object) {
  for (const std::string_view kind : {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}) {
    if (is_kind(object, "apps", kind)) return "spec.template";
  }
  if (is_kind(object, "batch", "Job")) return "spec.template";
  if (is_kind(object, "batch", "CronJob")) return "spec.jobTemplate.spec.template";
  if (is_kind(object, "", "Pod")) return "";
  return std::nullopt;
}

std::optional<bool> own_token(const Pod& pod) {
  const std::string_view mode = variable(pod.container, ray::mode_variable)["value"].text();
  if (pod.image.version && *pod.image.version < ray::first_with_token_auth) return false;
  if (!mode.empty() && !mode.contains('$')) return base::equals_ignoring_case(mode, "token");
  if (may_set_unseen(pod.container, ray::mode_variable)) return std::nullopt;
  if (pod.image.floats || pod.version() >= ray::first_with_token_by_default) return true;
  // The image may hold a Ray that uses a token by default.
  if (!pod.version() && variable(pod.container, ray::token_variable).present()) return std::nullopt;
  return false;
}

std::optional<bool> own_tls(const Pod& pod) {
  const JsonView value = variable(pod.container, "RAY_USE_TLS")["value"];
  if (value.present() && !value.text().contains('$')) return is_true(value.text());
  if (may_set_unseen(pod.container, "RAY_USE_TLS")) return std::nullopt;
  return false;
}

Pod& add_pod(Scene& scene, const Place& place, JsonView pod_template, std::size_t container) {
  const JsonView spec = pod_template["spec"];
  return scene.pods.emplace_back(
      Pod{.title = title_of(*place.object),
          .ns = namespace_of(*place.object, scene.inventory),
          .place = place,
          .metadata = pod_template["metadata"],
          .spec = spec,
          .container_place = (place / "spec.containers")[container],
          .container = spec["containers"].at(container),
          .image = ray::Image::read(spec["containers"].at(container)["image"].text())});
}

void add_workload(Scene& scene, const Place& place) {
  const JsonView pod_template = descend(place.root(), place.field);
  const json::array& containers = pod_template["spec"]["containers"].items();
  std::optional<StartCommand> start;
  std::size_t index = 0;
  while (index < containers.size() && !(start = find_start(containers[index]))) ++index;
  Pod& pod = add_pod(scene, place, pod_template, start ? index : 0);
  pod.labels = pod.metadata["labels"].string_map();
  if (start) pod.start = std::move(*start);
  if (pod.flag("address")) pod.type = NodeType::worker;
  if (pod.flag("head")) pod.type = NodeType::head;
  pod.token = own_token(pod);
  pod.tls = own_tls(pod);
}

void read_start(Pod& pod, const Cluster& cluster) {
  const std::string own = command_text(pod.container);
  const bool overwritten =
      cluster.model.is_annotated_true(ray::annotation::overwrite_command) ||
      is_true(pod.metadata["annotations"][ray::annotation::overwrite_command].text());
  pod.generated_start =
      !own.contains("ray start") && (!overwritten || own.contains("KUBERAY_GEN_RAY_START_CMD"));
  const auto start = pod.generated_start ? find_start_in_script(ray::start_command(
                                               cluster.spec, *pod.group, "head",
                                               ray::network_params(cluster.model, *pod.group, {})))
                                         : find_start(pod.container);
  pod.start = start.value_or(StartCommand{.flags_known = false});
  // A parameter's value ended the command early.
  if (pod.generated_start && !pod.start.is_last) pod.start.flags_known = false;
}

const Pod& add_group(Scene& scene, const Cluster& cluster, const ray::Group& group) {
  Pod& pod = add_pod(scene, cluster.at(group.field) / "template", group.spec["template"], 0);
  pod.type = group.type;
  pod.title += group.type == NodeType::head
                   ? "'s head"
                   : say("'s group \"{}\"", base::abbreviate(group.name, 63));
  pod.labels = ray::pod_labels(cluster.model, group);
  pod.cluster = &cluster;
  pod.group = &group;
  pod.head = cluster.head;
  read_start(pod, cluster);
  pod.token = ray::asks_for_token(cluster.spec) ? true : own_token(pod);
  if (cluster.spec["authOptions"]["mode"].text() == "disabled" &&
      !variable(pod.container, ray::mode_variable).present()) {
    pod.token = false;
  }
  pod.tls = cluster.spec["tlsOptions"]["enabled"].is_true() ? true : own_tls(pod);
  return pod;
}

void add_cluster(Scene& scene, const Object& object) {
  const std::string_view kind = kind_of(object);
  Place place{&object, "spec"};
  std::string name = name_of(object);
  if (kind == ray::cron_jobs.kind) {
    place = place / "jobTemplate";
    name += "-xxxxxxxx";
  }
  if (kind != ray::clusters.kind) {
    place = place / (kind == ray::serve_services.kind ? "rayClusterConfig" : "rayClusterSpec");
    name += "-xxxxx";
  }
  const JsonView tree = object.tree;
  const JsonView spec = descend(tree, place.field);
  // A live job or service that has made its cluster is judged by that.
  const JsonView status = tree["status"];
  const bool made = status["rayClusterName"].present() ||
                    status["activeServiceStatus"]["rayClusterName"].present() ||
                    status["pendingServiceStatus"]["rayClusterName"].present();
  if (!spec["headGroupSpec"].present() || (scene.inventory.live && made)) return;

  ray::Cluster model = ray::Cluster::read(json::value(
      json::object{{"metadata", tree["metadata"].members()}, {"spec", spec.members()}}));
  model.meta.key = {namespace_of(object, scene.inventory), name};
  if (kind != ray::clusters.kind)
    model.origin_kind = kind == ray::cron_jobs.kind ? ray::jobs.kind : kind;
  Cluster& cluster = scene.clusters.emplace_back(place, model, ray::ClusterSpec(model));
  scene.cluster_names.add(object.file, say("{}/{}", model.meta.key.ns, name_of(object)), &cluster);
  cluster.head = &add_group(scene, cluster, cluster.spec.head());
  for (const ray::Group& group : cluster.spec.workers()) {
    if (cluster.workers.size() == ray::max_worker_groups) break;
    cluster.workers.push_back(&add_group(scene, cluster, group));
  }
}

}  // namespace

std::optional<std::string_view> Pod::flag(std::string_view name) const {
  const auto found = start.flags.find(name);
  if (found == start.flags.end()) return std::nullopt;
  return found->second;
}

Place Pod::flag_place(std::string_view name) const {
  if (generated_start) return cluster->at(group->field) / "rayStartParams" / name;
  return container_place / (container["args"].present() ? "args" : "command");
}

std::string Pod::flag_fix(std::string_view name, std::string_view value) const {
  return generated_start ? say("Set {}: \"{}\" in rayStartParams.", name, value)
                         : say("Give ray start --{}={}.", name, value);
}

std::optional<int> Pod::port(const ray::RayPort& which) const {
  const auto text = flag(which.param);
  if (!text) return start.flags_known ? std::optional(which.fallback) : std::nullopt;
  return base::parse_number<int>(expand(*text, container).value_or(""));
}

std::optional<ray::Version> Pod::version() const {
  return image.version || cluster == nullptr ? image.version : cluster->spec.ray_version();
}

Place Cluster::at(std::string_view field) const {
  constexpr std::string_view prefix = "spec.";
  return field.starts_with(prefix) ? place / field.substr(prefix.size())
                                   : Place{place.object, std::string(field)};
}

void add_pods(Scene& scene, const Object& object) {
  if (is_ray_object(object)) {
    add_cluster(scene, object);
  } else if (const auto field = template_field(object)) {
    // What a controller made is judged by its owner's template.
    if (!kube::controller_of(object.tree).present())
      add_workload(scene, {&object, std::string(*field)});
  }
}

}  // namespace rayway::checks::manifest
