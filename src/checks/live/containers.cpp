#include <format>

#include "checks/live/logs.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/start_line.hpp"
#include "checks/live/verdicts.hpp"
#include "ray/names.hpp"

// Containers that have started, and then ended or failed their probes.
namespace rayway::checks::live {
namespace {

using base::JsonView;
using namespace std::chrono_literals;

// Probes fail as a matter of course while Ray starts.
constexpr auto usual_probe_delay = 90s;
constexpr auto recent_restart = 1h;

constexpr std::string_view without_replica =
    "Nothing, if it has no Serve replica: such a worker has no proxy, and takes no requests.";

bool asks_for_proxy(const PodSet& set, std::string_view container) {
  return set.role == Role::worker &&
         base::to_text(set.container(container)["readinessProbe"].value())
             .contains(ray::serve_health_path);
}

Verdict killed(const PodSet& set, JsonView status) {
  const std::string_view name = status["name"].text();
  const std::string_view limit = set.container(name)["resources"]["limits"]["memory"].text();
  return {&rule::out_of_memory,
          std::format("had container {} killed for lack of memory (OOMKilled; {}).", name,
                      limit.empty() ? "no limit" : "limit " + std::string(limit)),
          set.role == Role::head ? "Raise its memory, and keep tasks off the head with num-cpus=0."
                                 : "Raise its memory, or run fewer or smaller tasks in each pod."};
}

Diagnosis failed_probe(const Snapshot& snapshot, const PodSet& set, const std::string& container,
                       Phrases probes) {
  const Event* latest = nullptr;
  for (const Event& each : snapshot.events) {
    if (each.subject != subject_of(set.pod()) || !has_any(each.message, probes)) continue;
    if (each.warning && (latest == nullptr || each.last >= latest->last)) latest = &each;
  }
  if (latest == nullptr) return {};
  std::string fix = "See why Ray is not healthy:\n  " +
                    kubectl(snapshot, std::format("logs {} -c {}", set.name(), container));
  std::optional<Severity> severity;
  if (has_any(latest->message, {"command not found", "executable file not found"})) {
    fix =
        "Add the missing program to the image. From Ray 2.53, a rayVersion that says so gets "
        "probes that need none.";
  } else if (latest->message.starts_with("Readiness") && asks_for_proxy(set, container)) {
    fix = without_replica;
    severity = Severity::info;
  } else if (has_any(latest->message, {"timed out", "deadline exceeded", "Timeout"})) {
    fix = "Give the container more CPU, or set probes with a longer timeoutSeconds.";
  }
  return Verdict{
      &rule::probe_failing,
      std::format("fails a probe of container {}.{}", container, quote("kubelet", latest->message)),
      fix, severity, container};
}

Verdict ended(const Snapshot& snapshot, const PodSet& set, JsonView status, JsonView end) {
  const std::string name = status["name"].string();
  const auto code = end["exitCode"].integer().value_or(0);
  if (code == 137 || code == 143) {
    if (auto probe = failed_probe(snapshot, set, name, {"Liveness probe", "Startup probe"}))
      return *probe;
  }
  const bool earlier = status["state"]["running"].present();
  const std::string line = telling_line(set.log(earlier ? previous_log(name) : name));
  const bool unstarted = end["reason"].text() == "StartError";
  const auto restarts = status["restartCount"].integer().value_or(0);
  std::string fix = code == 0 && set.is_ray() && !StartLine(set.spec()).flag("block")
                        ? "Add --block to `ray start`, which otherwise returns at once."
                        : delegation_fix(set, line);
  if (fix.empty()) {
    fix = "Read the whole log:\n  " +
          kubectl(snapshot,
                  std::format("logs {} -c {}{}", set.name(), name, earlier ? " --previous" : ""));
  }
  return {&rule::container_crashed,
          std::format("lost container {} (exit code {}{}).{}", name, code,
                      restarts > 0 ? std::format("; restarts: {}", restarts) : "",
                      unstarted ? quote("Runtime", end["message"].text()) : quote("Log", line)),
          std::move(fix),
          {},
          std::format("{} {} {}", set.owner, name, code)};
}

}  // namespace

Diagnosis diagnose_exits(const Snapshot& snapshot, const PodSet& set) {
  for (const JsonView status : set.container_statuses()) {
    const JsonView now = status["state"]["terminated"];
    const JsonView end = now.present() ? now : status["lastState"]["terminated"];
    const bool may_finish =
        !set.is_ray() || !set.spec()["containers"].find("name", status["name"].text()).present();
    const bool finished = now["exitCode"].integer() == 0 && may_finish;
    const bool recovered = status["ready"].is_true();
    if (!end.present() || finished) continue;
    if (recovered && !set.ready) continue;
    if (status["state"]["running"].present() &&
        snapshot.since(end["finishedAt"]) > recent_restart) {
      continue;
    }
    Verdict verdict = end["reason"].text() == "OOMKilled" ? killed(set, status)
                                                          : ended(snapshot, set, status, end);
    if (recovered) verdict.severity = Severity::warning;
    return verdict;
  }
  return {};
}

Diagnosis diagnose_probes(const Snapshot& snapshot, const PodSet& set) {
  const Event* event = snapshot.warning(set, "Unhealthy");
  const bool hopeless = event != nullptr && event->message.contains("not found");
  for (const JsonView status : set.pod()["status"]["containerStatuses"].items()) {
    const JsonView started = status["state"]["running"]["startedAt"];
    if (status["ready"].is_true() || !started.present()) continue;
    if (!hopeless && snapshot.since(started) < usual_probe_delay) continue;
    const std::string name = status["name"].string();
    if (auto found = failed_probe(snapshot, set, name, {" probe "})) return found;
    // Its events have expired, or may not be read.
    if (!status["started"].is_true() || !asks_for_proxy(set, name)) return {};
    return Verdict{&rule::probe_failing, std::format("fails a probe of container {}.", name),
                   std::string(without_replica), Severity::info, name};
  }
  return {};
}

}  // namespace rayway::checks::live
