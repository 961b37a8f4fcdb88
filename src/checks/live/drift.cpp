#include "ray/drift.hpp"

#include <format>
#include <map>

#include "base/text.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/verdicts.hpp"
#include "ray/change_options.hpp"
#include "ray/names.hpp"
#include "ray/traits.hpp"

// Pods that their owner's spec no longer describes.
namespace rayway::checks::live {
namespace {

using base::JsonView;

std::string_view group_of(const PodSet& set) {
  return set.pod()["metadata"]["labels"][ray::label::group].text();
}

// Nothing where a controller rolls the pods by itself.
JsonView template_of(JsonView owner, const PodSet& set) {
  const JsonView spec = owner["spec"];
  if (spec["updateStrategy"]["type"].text() == "OnDelete") return spec["template"];
  if (set.role == Role::head) return spec["headGroupSpec"]["template"];
  return spec["workerGroupSpecs"].find("groupName", group_of(set))["template"];
}

std::string deletion(const Snapshot& snapshot, const PodSet& set) {
  const JsonView cluster = set.pod()["metadata"]["labels"][ray::label::cluster];
  if (!cluster.present()) return kubectl(snapshot, "delete pod " + set.name());
  return kubectl(snapshot, std::format("delete pods -l {}={},{}={}", ray::label::cluster,
                                       cluster.text(), ray::label::group, group_of(set)));
}

// Rayway's own word, which also covers what a comparison of containers misses.
JsonView report_of(JsonView owner) {
  const JsonView found = owner["status"]["conditions"].find("type", ray::condition::pods_outdated);
  const bool current =
      found["observedGeneration"].integer() == owner["metadata"]["generation"].integer();
  return current && found["status"].text() == "True" ? found : JsonView();
}

Verdict reported(JsonView report, std::string text) {
  const bool rolling = report["reason"].text() == ray::outdated::rolling;
  return {&rule::pods_outdated, std::move(text),
          (rolling ? "Wait for the roll." : "Do as the operator says.") +
              quote("operator", report["message"].text()),
          rolling ? Severity::info : Severity::warning};
}

bool is_orphan(JsonView owner, const PodSet& set) {
  return set.role == Role::worker && owner["kind"].text() == ray::clusters.kind &&
         !template_of(owner, set).present() &&
         !set.pod()["metadata"]["annotations"][ray::annotation::drain_until].present();
}

}  // namespace

void check_drift(const Snapshot& snapshot, Verdicts& verdicts) {
  // The owners that have a pod with a difference to show.
  std::map<std::string, bool> shown;
  for (const PodSet& set : snapshot.pods) {
    const JsonView owner = snapshot.find(set.owner);
    if (!set.is_ray() || set.is_terminating() || set.has_ended()) continue;
    bool& differs = shown[set.owner];
    if (is_orphan(owner, set)) {
      verdicts.add(set,
                   {&rule::pods_orphaned,
                    std::format("is of group {}, which the spec no longer has.", group_of(set)),
                    deletion(snapshot, set)});
    }
    // If the spec has never changed, a difference is an admission webhook's doing.
    if (owner["metadata"]["generation"].integer() == 1) continue;
    const auto differences = ray::find_differences(set.spec(), template_of(owner, set)["spec"]);
    if (differences.empty()) continue;
    differs = true;
    std::string text = "differs from the spec: it has " +
                       base::abbreviate(base::join(differences, "; "), 600) + ".";
    if (const JsonView report = report_of(owner); report.present()) {
      verdicts.add(set, reported(report, std::move(text)));
    } else {
      verdicts.add(set, {&rule::pods_outdated, std::move(text),
                         "Have it made anew, which ends whatever runs on it:\n  " +
                             deletion(snapshot, set)});
    }
  }
  for (const auto& [subject, differs] : shown) {
    const JsonView owner = snapshot.find(subject);
    if (const JsonView report = report_of(owner); report.present() && !differs) {
      verdicts.add(owner, reported(report, "has pods that differ from its spec."));
    }
  }
}

}  // namespace rayway::checks::live
