#include "ray/session_folder.hpp"

#include "kube/container.hpp"

namespace rayway::ray {

void share_session_folder(json::object& pod_spec, json::object& sidecar, const Group& group) {
  constexpr std::string_view folder = "/tmp/ray";
  const base::JsonView own = group.ray_container()["volumeMounts"].find("mountPath", folder);
  const json::object logs{{"name", own.present() ? own["name"].text() : "ray-logs"},
                          {"emptyDir", json::object()}};
  kube::default_mount(pod_spec, base::array_at(pod_spec, "containers").front().as_object(), folder,
                      logs);
  kube::default_mount(pod_spec, sidecar, folder, logs);
}

}  // namespace rayway::ray
