#include "ray/autoscaler.hpp"

#include <format>

#include "kube/container.hpp"
#include "ray/session_folder.hpp"
#include "ray/start_command.hpp"
#include "ray/token_auth.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view rbac_group = "rbac.authorization.k8s.io";
constexpr std::string_view command =
    "ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) "
    "--cluster-namespace $(RAY_CLUSTER_NAMESPACE)";

std::string_view named_account(const ClusterSpec& spec) {
  const JsonView pod_spec = spec.head().pod_spec();
  const std::string_view name = pod_spec["serviceAccountName"].text();
  return name.empty() ? pod_spec["serviceAccount"].text() : name;
}

std::string account_name(const Cluster& cluster, const ClusterSpec& spec) {
  return needs_service_account(spec) ? short_name(cluster.meta.key.name)
                                     : std::string(named_account(spec));
}

void apply_options(json::object& sidecar, JsonView options) {
  for (const std::string_view key : {"image", "imagePullPolicy", "resources", "securityContext"}) {
    if (options[key].present()) sidecar[key] = options[key].value();
  }
  for (const std::string_view key : {"command", "args"}) {
    if (!options[key].items().empty()) sidecar[key] = options[key].value();
  }
  for (const std::string_view key : {"env", "envFrom", "volumeMounts"}) {
    for (const json::value& item : options[key].items()) {
      base::array_at(sidecar, key).push_back(item);
    }
  }
}

json::object build_sidecar(const ClusterSpec& spec, const Settings& settings) {
  json::object sidecar{{"name", autoscaler_container_name},
                       {"image", spec.head().ray_container()["image"].text()},
                       {"imagePullPolicy", "IfNotPresent"},
                       {"resources", kube::fixed_resources("500m", "512Mi")}};
  run_in_shell(sidecar, command, settings);
  kube::append_env_from_field(sidecar, "RAY_CLUSTER_NAME",
                              std::format("metadata.labels['{}']", label::cluster));
  kube::append_env_from_field(sidecar, "RAY_CLUSTER_NAMESPACE", "metadata.namespace");
  kube::append_env_from_field(sidecar, "RAY_HEAD_POD_NAME", "metadata.name");
  kube::append_env(sidecar, "KUBERAY_CRD_VER", "v1");
  kube::append_env(sidecar, "KUBERAY_GEN_AUTOSCALER_START_CMD", command);
  apply_options(sidecar, spec["autoscalerOptions"]);
  return sidecar;
}

json::object rule(std::string_view group, std::string_view resource, json::array verbs) {
  json::object result{{"verbs", std::move(verbs)}};
  result["apiGroups"].emplace_array().emplace_back(group);
  result["resources"].emplace_array().emplace_back(resource);
  return result;
}

json::object new_rbac_child(const Cluster& cluster, const kube::Resource& resource) {
  return new_child(cluster, resource, short_name(cluster.meta.key.name), common_labels(cluster));
}

}  // namespace

void add_autoscaler(json::object& pod_spec, const Cluster& cluster, const ClusterSpec& spec,
                    const Settings& settings) {
  pod_spec["serviceAccountName"] = account_name(cluster, spec);
  json::object sidecar = build_sidecar(spec, settings);
  add_auth(pod_spec, sidecar, cluster, spec);
  json::object& head = base::array_at(pod_spec, "containers").front().as_object();
  if (!spec.autoscaler_version().empty()) {
    kube::append_env(head, "RAY_enable_autoscaler_v2",
                     spec.autoscaler_version() == "v2" ? "true" : "false");
  }
  // The autoscaler writes its log there.
  share_session_folder(pod_spec, sidecar, spec.head());
  base::array_at(pod_spec, "containers").push_back(std::move(sidecar));
}

bool needs_service_account(const ClusterSpec& spec) { return named_account(spec).empty(); }

json::object build_service_account(const Cluster& cluster) {
  return new_rbac_child(cluster, kube::service_accounts);
}

// The head runs its users' code under this Role, so it allows no more than the autoscaler needs.
json::object build_role(const Cluster& cluster) {
  json::object own_cluster = rule("ray.io", clusters.plural, {"get", "patch"});
  own_cluster["resourceNames"].emplace_array().emplace_back(cluster.meta.key.name);

  json::object role = new_rbac_child(cluster, kube::roles);
  json::array& rules = base::array_at(role, "rules");
  rules.push_back(rule("", "pods", {"get", "list", "watch"}));
  rules.push_back(std::move(own_cluster));
  if (cluster.annotations.contains(annotation::in_place_resize)) {
    for (const std::string_view resource : {"pods", "pods/resize"}) {
      rules.push_back(rule("", resource, json::array(1, "patch")));
    }
  }
  return role;
}

json::object build_role_binding(const Cluster& cluster, const ClusterSpec& spec) {
  json::object binding = new_rbac_child(cluster, kube::role_bindings);
  base::array_at(binding, "subjects")
      .push_back(json::object{{"kind", kube::service_accounts.kind},
                              {"name", account_name(cluster, spec)},
                              {"namespace", cluster.meta.key.ns}});
  binding["roleRef"] = {{"apiGroup", rbac_group},
                        {"kind", kube::roles.kind},
                        {"name", short_name(cluster.meta.key.name)}};
  return binding;
}

}  // namespace rayway::ray
