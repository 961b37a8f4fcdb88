#include <algorithm>

#include "base/text.hpp"
#include "checks/manifest/checks.hpp"
#include "checks/manifest/pod_rules.hpp"

// Whether `ray start` runs and stays up.
namespace rayway::checks::manifest {
namespace {

// Ray 2.61's, and those that earlier 2.x releases had.
const std::vector<std::string_view>& known_flags() {
  static const auto flags = base::split(
      "address autoscaling-config block cgroup-path dashboard-agent-grpc-port "
      "dashboard-agent-listen-port dashboard-grpc-port dashboard-host dashboard-port "
      "disable-usage-stats enable-object-reconstruction enable-resource-isolation gcs-server-port "
      "head include-dashboard include-log-monitor labels labels-file log-color log-style "
      "max-worker-port memory metrics-export-port min-worker-port no-monitor no-redirect-output "
      "node-ip-address node-manager-port node-name num-cpus num-gpus object-manager-port "
      "object-spilling-directory object-store-memory plasma-directory plasma-store-socket-name "
      "port "
      "proxy-server-url ray-client-server-port ray-debugger-external raylet-socket-name "
      "redis-max-memory redis-password redis-shard-ports redis-username resources "
      "runtime-env-agent-port storage system-config system-reserved-cpu system-reserved-memory "
      "temp-dir tracing-startup-hook verbose worker-port-list",
      ' ');
  return flags;
}

bool takes_integer(std::string_view flag) {
  return flag.ends_with("-port") ||
         is_one_of(flag, {"port", "num-cpus", "num-gpus", "memory", "object-store-memory"});
}

void check_flag(const Pod& pod, std::string_view name, std::string_view value, Reporter& reporter) {
  const auto refuse = [&](std::string_view cause, std::string_view fix, bool certain = true) {
    reporter.add(rule::start_flag_invalid, pod.flag_place(name),
                 say("In {}, ray start gets --{}{}.", pod.title, name, cause), fix,
                 error_if(certain));
  };
  if (!std::ranges::contains(known_flags(), name)) {
    // A flag that resembles none may be a later Ray's.
    const std::string_view meant = closest(name, known_flags());
    refuse(", which is not one of its flags",
           meant.empty() ? "Remove it, unless ray start --help lists it." : say("Write {}.", meant),
           !meant.empty());
    return;
  }
  if (pod.type == NodeType::worker &&
      is_one_of(name, {"port", "redis-shard-ports", "include-dashboard"})) {
    refuse(", which only a head may have", "Remove it.");
  }
  if (value.empty() || value.find_first_of("$`") != value.npos) return;
  std::string digits(value);
  std::erase(digits, '_');
  if (takes_integer(name) && !base::parse_number<std::int64_t>(digits)) {
    refuse(say("={}, which is not a whole number", base::abbreviate(value, 40)),
           name.ends_with("memory") ? "Give it in bytes, as in \"2000000000\"."
                                    : "Give a whole number.");
  }
  if (is_one_of(name, {"resources", "system-config"}) &&
      !base::parse_json(value).value_or(nullptr).is_object()) {
    refuse(" with a value that is not a JSON object once the shell has read it",
           pod.generated_start
               ? say(R"(Quote it for YAML and for the shell: {}: '"{{\"name\": 1}}"')", name)
               : say(R"(Quote it for the shell: --{}='{{"name": 1}}')", name));
  }
}

// How long the command allows its own steps; zero if it does not say.
std::int64_t inner_seconds(JsonView probe) {
  const std::string text = command_text(probe["exec"]);
  const auto words = base::split(text, ' ');
  std::int64_t total = 0;
  for (std::size_t i = 0; i < words.size() && (text.contains("wget") || text.contains("curl"));
       ++i) {
    const std::string_view flag = words[i].substr(0, words[i].find('='));
    if (!is_one_of(flag, {"-T", "--timeout", "-m", "--max-time"})) continue;
    const bool joined = flag.size() < words[i].size();
    if (!joined && i + 1 == words.size()) break;
    total +=
        base::parse_number<int>(joined ? words[i].substr(flag.size() + 1) : words[++i]).value_or(0);
  }
  return total;
}

void check_probe(const Pod& pod, std::string_view key, Reporter& reporter) {
  const JsonView probe = pod.container[key];
  if (!probe["exec"].present()) return;
  const std::int64_t timeout = probe["timeoutSeconds"].integer().value_or(1);
  const std::string command = command_text(probe["exec"]);
  const Place place = pod.container_place / key / "timeoutSeconds";
  if (const std::int64_t inner = inner_seconds(probe); inner > timeout) {
    reporter.add(rule::probe_too_short, place,
                 say("The {} of {} is stopped after {} s, but its command waits up to {} s.", key,
                     pod.title, timeout, inner),
                 say("Set timeoutSeconds: {}.", inner + 1));
  } else if (timeout < 3 &&
             (command.contains("ray health-check") || command.contains("ray status"))) {
    reporter.add(rule::probe_too_short, place,
                 say("The {} of {} is stopped after {} s, and Ray's command can take that long "
                     "just to load.",
                     key, pod.title, timeout),
                 "Set timeoutSeconds: 10.");
  }
}

bool has_istio_sidecar(const Scene& scene, const Pod& pod) {
  if (pod.spec["hostNetwork"].is_true()) return false;
  const JsonView labels =
      scene.find_global(*pod.place.object, "Namespace", pod.ns)["metadata"]["labels"];
  if (labels["istio-injection"].text() == "disabled") return false;
  for (const std::string_view part : {"labels", "annotations"}) {
    if (const JsonView inject = pod.metadata[part]["sidecar.istio.io/inject"]; inject.present())
      return is_true(inject.text());
  }
  return labels["istio-injection"].text() == "enabled" || labels["istio.io/rev"].present();
}

void check_mesh(const Scene& scene, const Pod& pod, Reporter& reporter) {
  const bool alone = pod.cluster != nullptr && pod.cluster->workers.empty();
  if (alone || !pod.start.flags_known || !has_istio_sidecar(scene, pod)) return;
  if (pod.flag("node-manager-port") && pod.flag("object-manager-port") &&
      (pod.flag("max-worker-port") || pod.flag("worker-port-list")))
    return;
  reporter.add(
      rule::mesh_ports_unpinned, pod.place,
      say("{} gets an Istio sidecar, but Ray's nodes dial each other on random ports, which strict "
          "mutual TLS blocks.",
          pod.title),
      pod.generated_start
          ? "Annotate the Ray object rayway.dev/mesh: istio, or label the pod template "
            "sidecar.istio.io/inject: \"false\"."
          : "Label the pod template sidecar.istio.io/inject: \"false\". Or pin node-manager-port, "
            "object-manager-port, "
            "dashboard-agent-grpc-port, runtime-env-agent-port and a narrow min-worker-port to "
            "max-worker-port, and list them with "
            "appProtocol: grpc in a headless Service annotated networking.istio.io/exportTo: "
            "\".\".");
}

}  // namespace

void check_starts(const Scene& scene, Reporter& reporter) {
  for (const Pod& pod : scene.pods) {
    if (pod.type == NodeType::other) continue;
    if (pod.start.flags_known) {
      for (const auto& [name, value] : pod.start.flags) check_flag(pod, name, value, reporter);
    }
    if (pod.start.flags_known && pod.start.is_last && !pod.flag("block")) {
      reporter.add(rule::start_does_not_block, pod.flag_place("block"),
                   say("The command of {} ends with ray start, which returns at once, so the "
                       "container exits.",
                       pod.title),
                   "Add --block.");
    }
    for (const std::string_view key : {"startupProbe", "readinessProbe", "livenessProbe"})
      check_probe(pod, key, reporter);
    check_mesh(scene, pod, reporter);
  }
}

}  // namespace rayway::checks::manifest
