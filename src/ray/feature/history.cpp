#include <array>
#include <format>

#include "base/text.hpp"
#include "kube/container.hpp"
#include "ray/caller.hpp"
#include "ray/features.hpp"
#include "ray/session_folder.hpp"
#include "ray/token_auth.hpp"

// The collector of KubeRay's history server, which copies a pod's logs and events to a bucket.
namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view collector_name = "ray-history-collector";
constexpr std::string_view options_field = "spec.historyServerOptions.collectorOptions";
constexpr int events_port = 8084;
constexpr std::array<std::string_view, 8> reserved_variables{
    "POD_IP",   "FQ_RAY_IP",  "RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE",
    "RAY_ROLE", "OWNER_KIND", "OWNER_NAME",       "EVENTS_PORT"};
constexpr std::string_view event_types =
    "TASK_DEFINITION_EVENT,TASK_LIFECYCLE_EVENT,ACTOR_TASK_DEFINITION_EVENT,TASK_PROFILE_EVENT,"
    "DRIVER_JOB_DEFINITION_EVENT,DRIVER_JOB_LIFECYCLE_EVENT,ACTOR_DEFINITION_EVENT,"
    "ACTOR_LIFECYCLE_EVENT,NODE_DEFINITION_EVENT,NODE_LIFECYCLE_EVENT";

JsonView options_of(const ClusterSpec& spec) {
  return spec["historyServerOptions"]["collectorOptions"];
}

void add_identity(json::object& collector, const PodDraft& draft) {
  const Cluster& cluster = draft.cluster;
  kube::append_env_from_field(collector, "POD_IP", "status.podIP");
  kube::append_env(collector, "RAY_CLUSTER_NAME", cluster.meta.key.name);
  kube::append_env(collector, "RAY_CLUSTER_NAMESPACE", cluster.meta.key.ns);
  kube::append_env(collector, "RAY_ROLE", draft.is_head() ? "Head" : "Worker");
  kube::append_env(collector, "EVENTS_PORT", std::to_string(events_port));
  kube::append_env(collector, "FQ_RAY_IP", draft.head_host);
  for (const auto& [name, key] :
       {std::pair("OWNER_KIND", label::origin_kind), std::pair("OWNER_NAME", label::origin_name)}) {
    if (!cluster.label(key).empty()) kube::append_env(collector, name, cluster.label(key));
  }
}

json::object build_collector(const PodDraft& draft) {
  const JsonView options = options_of(draft.spec);
  json::object collector{{"name", collector_name},
                         {"imagePullPolicy", "IfNotPresent"},
                         {"resources",
                          {{"requests", {{"cpu", "50m"}, {"memory", "64Mi"}}},
                           {"limits", {{"cpu", "200m"}, {"memory", "256Mi"}}}}}};
  for (const std::string_view key : {"image", "imagePullPolicy", "resources"}) {
    if (options[key].present()) collector[key] = options[key].value();
  }
  add_identity(collector, draft);
  for (const json::value& own : options["env"].items()) {
    base::array_at(collector, "env").push_back(own);
  }
  if (draft.is_head()) {
    kube::default_env(collector, "RAY_DASHBOARD_ADDRESS",
                      std::format("http://localhost:{}", dashboard_port.of(draft.group)));
  }
  return collector;
}

// Releases of Ray differ in the name of the list of types.
void export_events(json::object& ray) {
  const std::string prefix = "RAY_DASHBOARD_AGGREGATOR_AGENT_";
  kube::default_env(ray, "RAY_enable_ray_event", "true");
  kube::default_env(ray, "RAY_enable_core_worker_ray_event_to_aggregator", "true");
  kube::default_env(ray, prefix + "EVENTS_EXPORT_ADDR",
                    std::format("http://localhost:{}/v1/events", events_port));
  kube::default_env(ray, prefix + "EXPOSABLE_EVENT_TYPES", event_types);
  kube::default_env(ray, prefix + "PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES", event_types);
}

// The variables without which the collector cannot reach its storage.
std::vector<std::string_view> storage_needs(JsonView env, std::string_view backend) {
  if (backend == "gcs") return {"GCS_BUCKET"};
  if (backend == "s3") return {"S3_REGION"};
  if (backend == "aliyunoss") return {"OSS_BUCKET", "OSS_ENDPOINT", "OSS_REGION"};
  if (backend != "azureblob") return {};
  constexpr std::string_view connection = "AZURE_STORAGE_CONNECTION_STRING";
  const std::string mode =
      base::to_lower(base::trim(env.find("name", "AZURE_STORAGE_AUTH_MODE")["value"].text()));
  const bool by_identity = mode == "workload_identity" || mode == "default";
  if (mode == "connection_string" || (!by_identity && env.find("name", connection).present())) {
    return {connection};
  }
  return {"AZURE_STORAGE_ACCOUNT_URL"};
}

void check_variables(JsonView env, Problems& problems) {
  const auto field = [](std::string_view name) {
    return std::format("{}.env[{}]", options_field, name);
  };
  for (const std::string_view name : reserved_variables) {
    problems.refuse_if(env.find("name", name).present(), field(name),
                       "the operator sets it; remove it");
  }
  const std::string backend = base::to_lower(env.find("name", "STORAGE_BACKEND")["value"].text());
  problems.refuse_if(backend.empty(), field("STORAGE_BACKEND"),
                     "has no value; set it to s3, gcs, azureblob or aliyunoss");
  for (const std::string_view name : storage_needs(env, backend)) {
    const JsonView variable = env.find("name", name);
    problems.refuse_if(variable["value"].text().empty() && !variable["valueFrom"].present(),
                       field(name), std::format("the storage {} needs it; set it", backend));
  }
}

void check_group(const Group& group, Problems& problems) {
  for (const std::string_view list : {"containers", "initContainers"}) {
    problems.refuse_if(group.pod_spec()[list].find("name", collector_name).present(),
                       std::format("{}.template.spec.{}", group.field, list),
                       std::format("the operator adds a container named {}; rename or remove yours",
                                   collector_name));
  }
}

}  // namespace

void add_history_collector(const PodDraft& draft) {
  if (!options_of(draft.spec).present()) return;
  json::object collector = build_collector(draft);
  // It reads RAY_AUTH_TOKEN or the pod's Kubernetes token, and no other file.
  if (delegates_auth(draft.spec)) {
    add_auth(draft.pod_spec(), collector, draft.cluster, draft.spec);
  } else {
    lend_token(collector, HeadAccess::expect(draft.cluster, draft.spec).token);
  }
  export_events(draft.ray_container());
  share_session_folder(draft.pod_spec(), collector, draft.group);
  base::array_at(draft.pod_spec(), "containers").push_back(std::move(collector));
}

void check_history_collector(const Subject& subject, Problems& problems) {
  if (!subject.spec["historyServerOptions"].present()) return;
  problems.refuse_if(!subject.settings.allow_history_collector, "spec.historyServerOptions",
                     "needs the feature gate RayClusterHistoryServer; turn it on");
  const JsonView options = options_of(subject.spec);
  problems.refuse_if(options["image"].text().empty(), std::format("{}.image", options_field),
                     "is missing; name the image of the history server's collector");
  if (!options.present()) return;
  check_variables(options["env"], problems);
  check_group(subject.spec.head(), problems);
  for (const Group& group : subject.spec.workers()) check_group(group, problems);
}

}  // namespace rayway::ray
