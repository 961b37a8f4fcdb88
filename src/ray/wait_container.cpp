#include "ray/wait_container.hpp"

#include <format>

#include "base/text.hpp"
#include "kube/container.hpp"
#include "ray/scripts.hpp"
#include "ray/start_command.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view signal_folder = "/var/run/rayway";
constexpr std::string_view signal_file = "head-address";
constexpr std::size_t max_step_size = 400;

}  // namespace

void add_wait_container(json::object& pod_spec, const ClusterSpec& spec, const Group& group,
                        const Settings& settings) {
  json::object container{{"name", wait_container_name},
                         {"resources", kube::fixed_resources("200m", "256Mi")}};
  for (const std::string_view key :
       {"image", "imagePullPolicy", "env", "envFrom", "volumeMounts", "securityContext"}) {
    if (group.ray_container()[key].present()) container[key] = group.ray_container()[key].value();
  }
  run_in_shell(
      container,
      wait_for_head_script(gcs_port_text(spec), std::format("{}/{}", signal_folder, signal_file)),
      settings);
  kube::default_mount(
      pod_spec, container, signal_folder,
      kube::annotation_volume(signal_volume_name, signal_file, annotation::head_address));
  base::array_at(pod_spec, "initContainers").push_back(std::move(container));
}

std::string stuck_step(std::string_view log) {
  const auto lines = base::split(log, '\n');
  for (const std::string_view prefix : {"Waiting for the head. ", "Waiting for Redis. "}) {
    if (lines.empty() || !lines.back().starts_with(prefix)) continue;
    std::string step(lines.back().substr(prefix.size(), max_step_size));
    std::erase_if(step, [](char letter) { return letter < ' ' || letter > '~'; });
    return step;
  }
  return {};
}

}  // namespace rayway::ray
