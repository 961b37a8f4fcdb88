#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kube/resource.hpp"
#include "ray/scheduler/gang.hpp"
#include "ray/settings.hpp"
#include "ray/validation.hpp"

namespace rayway::ray {

// A pod or a pod template, and its group in the gang.
struct GangPod {
  json::object& object;
  std::string_view group;

  [[nodiscard]] json::object& spec() const { return base::object_at(object, "spec"); }
  // An empty value sets nothing.
  void set_label(std::string_view key, std::string_view value) const;
  void set_annotation(std::string_view key, std::string_view value) const;
};

struct GangObject {
  kube::Resource resource;
  json::object body;
};

// A batch scheduler, as far as the operator has to know it. Kueue is none: it acts through
// `spec.suspend` and scheduling gates, and works beside any of them.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // As the operator's command line selects it.
  [[nodiscard]] virtual std::string_view flag() const = 0;
  // Whether a label of a Ray object is meant for it.
  [[nodiscard]] virtual bool reads(std::string_view label) const = 0;
  // Hands a pod to it.
  virtual void enrol(const Gang& gang, const GangPod& pod) const = 0;

  // What must exist before the gang's pods.
  [[nodiscard]] virtual std::vector<GangObject> objects(const Gang& /*gang*/) const { return {}; }
  // The annotations through which a RayJob's cluster knows of the whole gang.
  [[nodiscard]] virtual base::StringMap briefing(const Gang& /*gang*/) const { return {}; }

  virtual void check(const Cluster& /*cluster*/, Problems& /*problems*/) const {}
  [[nodiscard]] virtual bool takes_submitter_pods() const { return true; }
  // Why a label that it reads has no effect, if one has none.
  [[nodiscard]] virtual std::string caveat(const Cluster& /*cluster*/,
                                           const ClusterSpec& /*spec*/) const {
    return "";
  }
};

// Each in the file of its name.
const Scheduler& volcano();
const Scheduler& yunikorn();
const Scheduler& kai();
const Scheduler& scheduler_plugins();
const Scheduler& workload_api();

// Null if none is selected, or the name is unknown.
const Scheduler* find_scheduler(const Settings& settings);

// The cluster's labels that ask a scheduler for something in vain, each with the reason.
std::vector<std::string> find_idle_labels(const Cluster& cluster, const ClusterSpec& spec,
                                          const Settings& settings);
bool is_scheduler_label(std::string_view key);
std::string label_field(std::string_view key);

}  // namespace rayway::ray
