#include <array>
#include <format>

#include "kube/container.hpp"
#include "ray/certificates.hpp"
#include "ray/features.hpp"
#include "ray/start_command.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr char wait_source[] = {
#embed "../scripts/wait_for_certificate.py"
    , 0};

constexpr std::string_view folder = "/etc/ray/tls";
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> variables{{
    {"RAY_USE_TLS", "1"},
    {"RAY_TLS_SERVER_CERT", "/etc/ray/tls/tls.crt"},
    {"RAY_TLS_SERVER_KEY", "/etc/ray/tls/tls.key"},
    {"RAY_TLS_CA_CERT", "/etc/ray/tls/ca.crt"},
}};

void mount(json::object& container) {
  base::array_at(container, "volumeMounts")
      .push_back(
          json::object{{"name", tls_volume_name}, {"mountPath", folder}, {"readOnly", true}});
}

void turn_on(json::object& container) {
  for (const auto& [name, value] : variables) kube::append_env(container, name, value);
  mount(container);
}

json::object build_wait_container(const PodDraft& draft) {
  json::object container{{"name", tls_wait_container_name},
                         {"resources", kube::fixed_resources("200m", "64Mi")}};
  const JsonView ray = draft.group.ray_container();
  for (const std::string_view key : {"image", "imagePullPolicy", "securityContext"}) {
    if (ray[key].present()) container[key] = ray[key].value();
  }
  // Python is sure to be in Ray's image, and openssl is not.
  run_in_shell(container, std::format(R"(exec python -I -S -c "$RAYWAY_WAIT" {}/tls.crt)", folder),
               draft.settings);
  kube::append_env_from_field(container, "POD_IP", "status.podIP");
  kube::append_env(container, "RAYWAY_WAIT", wait_source);
  mount(container);
  return container;
}

void check_container(JsonView container, const std::string& field, Problems& problems) {
  for (const auto& [name, value] : variables) {
    problems.refuse_if(container["env"].find("name", name).present(),
                       std::format("{}.env[{}]", field, name),
                       "the operator sets it for tlsOptions; remove one of the two");
  }
  const JsonView mounts = container["volumeMounts"];
  problems.refuse_if(
      mounts.find("name", tls_volume_name).present() || mounts.find("mountPath", folder).present(),
      field + ".volumeMounts",
      std::format("the operator mounts {} at {} for tlsOptions; use another name and path",
                  tls_volume_name, folder));
}

void check_group(const Group& group, Problems& problems) {
  const std::string field = group.field + ".template.spec";
  check_container(group.ray_container(), field + ".containers[0]", problems);
  problems.refuse_if(
      group.pod_spec()["volumes"].find("name", tls_volume_name).present(), field + ".volumes",
      std::format("the operator adds a volume named {}; rename or remove yours", tls_volume_name));
  problems.refuse_if(
      group.pod_spec()["initContainers"].find("name", tls_wait_container_name).present(),
      field + ".initContainers",
      std::format("the operator adds a container named {}; rename or remove yours",
                  tls_wait_container_name));
}

}  // namespace

void add_mutual_tls(const PodDraft& draft) {
  if (!uses_mutual_tls(draft.spec)) return;
  json::object volume{{"name", tls_volume_name}};
  base::object_at(volume, "secret")["secretName"] =
      tls_secret_name(draft.cluster.meta.key.name, draft.group.type);
  base::array_at(draft.pod_spec(), "volumes").push_back(std::move(volume));

  turn_on(draft.ray_container());
  if (draft.is_head() && draft.spec.autoscales()) {
    for (json::value& container : base::array_at(draft.pod_spec(), "containers")) {
      if (JsonView(container)["name"].text() == autoscaler_container_name) {
        turn_on(container.as_object());
      }
    }
  }
  // wait-gcs-ready needs nothing: it only opens a connection.
  json::array& first = base::array_at(draft.pod_spec(), "initContainers");
  first.insert(first.begin(), build_wait_container(draft));
}

void check_mutual_tls(const Subject& subject, Problems& problems) {
  if (!uses_mutual_tls(subject.spec)) return;
  problems.refuse_if(!subject.settings.allow_mutual_tls, "spec.tlsOptions.enabled",
                     "needs the feature gate RayClusterMTLS; turn it on");
  check_group(subject.spec.head(), problems);
  for (const Group& group : subject.spec.workers()) check_group(group, problems);
  check_container(subject.spec["autoscalerOptions"], "spec.autoscalerOptions", problems);
}

}  // namespace rayway::ray
