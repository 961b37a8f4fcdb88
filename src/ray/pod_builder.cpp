#include "ray/pod_builder.hpp"

#include <format>

#include "base/text.hpp"
#include "kube/container.hpp"
#include "ray/autoscaler.hpp"
#include "ray/features.hpp"
#include "ray/gcs_store.hpp"
#include "ray/networking.hpp"
#include "ray/probes.hpp"
#include "ray/spec_hash.hpp"
#include "ray/start_command.hpp"
#include "ray/token_auth.hpp"
#include "ray/wait_container.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

class PodBuilder {
 public:
  PodBuilder(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
             std::string_view head_service, const Settings& settings)
      : cluster_(cluster),
        spec_(spec),
        group_(group),
        settings_(settings),
        head_service_(head_service),
        head_host_(std::format("{}.{}.svc.{}", head_service, cluster.meta.key.ns,
                               settings.cluster_domain)),
        start_command_(
            start_command(spec, group, head_host_, network_params(cluster, group, settings))) {}

  [[nodiscard]] json::object build() const {
    json::object pod = new_child(cluster_, kube::pods, "", pod_labels(cluster_, group_));
    add_metadata(base::object_at(pod, "metadata"));
    pod["spec"] = build_spec();
    const PodDraft draft{{cluster_, spec_, settings_}, group_, head_host_, pod};
    for (const auto add : {add_fault_tolerance, add_history_collector, add_mutual_tls, add_draining,
                           add_networking, add_pod_defaults, add_scheduling}) {
      add(draft);
    }
    return pod;
  }

 private:
  [[nodiscard]] bool is_head() const { return group_.type == NodeType::head; }
  [[nodiscard]] JsonView template_metadata() const { return group_.spec["template"]["metadata"]; }

  void add_metadata(json::object& metadata) const {
    const std::string& name = cluster_.meta.key.name;
    metadata["generateName"] =
        is_head() ? head_pod_prefix(name) : worker_pod_prefix(name, group_.name);
    if (template_metadata()["finalizers"].present()) {
      metadata["finalizers"] = template_metadata()["finalizers"].value();
    }
    json::object& annotations = base::object_at(metadata, "annotations");
    annotations = template_metadata()["annotations"].members();
    annotations[annotation::spec_hash] = recreate_hash(spec_);
    annotations[annotation::hash_version] = spec_hash_version;
    if (cluster_.is_annotated_true(annotation::overwrite_command)) {
      annotations[annotation::overwrite_command] = "true";
    }
  }

  [[nodiscard]] json::object build_spec() const {
    json::object pod_spec(group_.pod_spec().members(), json::storage_ptr());
    if (is_head() && spec_.autoscales()) add_autoscaler(pod_spec, cluster_, spec_, settings_);
    if (!is_head() && settings_.inject_init_container) {
      add_wait_container(pod_spec, spec_, group_, settings_);
      add_auth(pod_spec, pod_spec["initContainers"].as_array().back().as_object(), cluster_, spec_);
    }
    if (spec_.autoscaler_version() == "v2") pod_spec["restartPolicy"] = "Never";
    if (pod_spec.contains("initContainers")) {
      for (json::value& container : base::array_at(pod_spec, "initContainers")) {
        add_head_names(container.as_object());
      }
    }

    json::object& container = pod_spec["containers"].as_array().front().as_object();
    set_command(container);
    add_auth(pod_spec, container, cluster_, spec_);
    add_env(container);
    add_metrics_port(container);
    add_shared_memory(pod_spec, container);
    if (settings_.inject_probes) add_probes(container, cluster_, spec_, group_);
    return pod_spec;
  }

  void set_command(json::object& container) const {
    std::vector<std::string> words;
    for (const std::string_view key : {"command", "args"}) {
      for (const JsonView word : group_.ray_container()[key].items())
        words.push_back(word.string());
    }
    const std::string own = base::join(words, " ");
    if (own.contains("ray start") || cluster_.is_annotated_true(annotation::overwrite_command) ||
        base::equals_ignoring_case(
            template_metadata()["annotations"][annotation::overwrite_command].text(), "true")) {
      return;
    }
    // A block scalar ends in a line break, after which "&&" would be a syntax error.
    const std::string_view before = base::trim(own);
    const std::string wait = is_head() && gcs_store(cluster_, spec_) == GcsStore::redis
                                 ? std::format(R"(eval "${}"; )", redis_wait_variable)
                                 : "";
    run_in_shell(container,
                 std::format("{}{}ulimit -n ${{RAY_START_ULIMIT_OPEN_FILES:-65536}}; {}{}", before,
                             before.empty() ? "" : " && ", wait, start_command_),
                 settings_);
  }

  void add_head_names(json::object& container) const {
    kube::append_env(container, "FQ_RAY_IP", head_host_);
    kube::append_env(container, "RAY_IP", head_service_);
  }

  void add_env(json::object& container) const {
    if (!is_head()) {
      add_head_names(container);
      // `ray start` would give up on a head whose raylet comes 40 s after its GCS.
      kube::default_env(container, "RAY_NUM_REDIS_GET_RETRIES", "300");
    }
    const auto from_label = [&](std::string_view name, std::string_view key) {
      kube::append_env_from_field(container, name, std::format("metadata.labels['{}']", key));
    };
    from_label("RAY_CLUSTER_NAME", label::cluster);
    from_label("RAY_NODE_TYPE_NAME", label::group);
    kube::append_env_from_field(container, "RAY_CLUSTER_NAMESPACE", "metadata.namespace");
    kube::append_env_from_field(container, "RAY_CLOUD_INSTANCE_ID", "metadata.name");
    kube::append_env(container, "KUBERAY_GEN_RAY_START_CMD", start_command_);

    const std::string port = gcs_port_text(spec_);
    kube::default_env(container, "RAY_PORT", port);
    kube::default_env(container, "RAY_ADDRESS",
                      std::format("{}:{}", is_head() ? "127.0.0.1" : head_host_, port));
    kube::default_env(container, "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "1");
    // Despite its name, this also makes Ray default to autoscaler v2.
    kube::default_env(container, "RAY_USAGE_STATS_KUBERAY_IN_USE", "1");
    if (is_head()) {
      const std::string_view origin =
          cluster_.origin_kind.empty() ? clusters.kind : cluster_.origin_kind;
      kube::append_env(container, "RAY_USAGE_STATS_EXTRA_TAGS",
                       std::format("kuberay_version=rayway;kuberay_crd={}", origin));
    }
    if (cluster_.origin_kind == serve_services.kind) {
      kube::default_env(container, "RAY_timeout_ms_task_wait_for_death_info", "0");
      kube::default_env(container, "RAY_gcs_server_request_timeout_seconds", "5");
      kube::default_env(container, "RAY_SERVE_KV_TIMEOUT_S", "5");
    }
  }

  void add_metrics_port(json::object& container) const {
    if (group_.ray_container()["ports"].find("name", "metrics").present()) return;
    base::array_at(container, "ports")
        .push_back(json::object{{"name", "metrics"}, {"containerPort", metrics_port.of(group_)}});
  }

  // The object store lives in /dev/shm, which a container runtime limits to 64 MB.
  void add_shared_memory(json::object& pod_spec, json::object& container) const {
    if (group_.start_param("plasma-directory").present()) return;
    json::object empty_dir{{"medium", "Memory"}};
    for (const std::string_view source : {"requests", "limits"}) {
      const JsonView memory = group_.ray_container()["resources"][source]["memory"];
      if (memory.present()) empty_dir["sizeLimit"] = memory.value();
    }
    kube::default_mount(pod_spec, container, "/dev/shm",
                        {{"name", "shared-mem"}, {"emptyDir", std::move(empty_dir)}});
  }

  const Cluster& cluster_;
  const ClusterSpec& spec_;
  const Group& group_;
  const Settings& settings_;
  std::string_view head_service_;
  std::string head_host_;
  std::string start_command_;
};

}  // namespace

base::StringMap pod_labels(const Cluster& cluster, const Group& group) {
  // Merging never overwrites, so the strongest labels come first.
  base::StringMap labels;
  labels.emplace(label::cluster, cluster.meta.key.name);
  labels.emplace(label::node_type, to_string(group.type));
  labels.emplace(label::group, group.name);
  if (cluster.origin_kind == serve_services.kind) {
    labels.emplace(label::serve, group.type == NodeType::head ? "false" : "true");
  }
  labels.merge(group.spec["labels"].string_map());
  labels.merge(group.spec["template"]["metadata"]["labels"].string_map());
  labels.emplace(label::is_ray_node, "yes");
  labels.emplace(label::identifier, identifier(cluster.meta.key.name, group.type));
  labels.merge(common_labels(cluster));
  return labels;
}

json::object build_pod(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
                       std::string_view head_service, const Settings& settings) {
  return PodBuilder(cluster, spec, group, head_service, settings).build();
}

}  // namespace rayway::ray
