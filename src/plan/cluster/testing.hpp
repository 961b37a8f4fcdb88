#pragma once

#include <chrono>
#include <format>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "kube/managed.hpp"
#include "plan/cluster/plan.hpp"
#include "ray/services.hpp"
#include "ray/testing.hpp"

namespace rayway::plan::cluster::testing {

using ray::testing::Edits;
using ray::testing::merged;
using ray::testing::yaml;

inline constexpr base::Time start{std::chrono::sys_days{std::chrono::year(2030) / 1 / 1}};

// Merge patches for a pod.
inline const std::string failed = "{status: {phase: Failed, reason: Evicted}}";
inline const std::string pending = "{status: {phase: Pending}}";
inline const std::string terminating = "{metadata: {deletionTimestamp: '2030-01-01T00:00:30Z'}}";

// A ready pod of the test cluster, with `patches` applied.
inline json::value pod(const std::string& name, const std::string& labels,
                       const std::vector<std::string>& patches) {
  json::value object =
      merged(yaml(R"(
      metadata:
        labels: {ray.io/cluster: c}
        ownerReferences: [{uid: c-uid, controller: true}]
      spec: {nodeName: n1}
      status: {phase: Running, podIP: 10.1.0.1, conditions: [{type: Ready, status: "True"}]})"),
             {{"metadata", {{"name", name}, {"uid", name}, {"labels", yaml(labels)}}}});
  for (const std::string& patch : patches) object = merged(std::move(object), yaml(patch));
  return object;
}

inline json::value head(const std::vector<std::string>& patches = {}) {
  return pod("h", "{ray.io/node-type: head, ray.io/group: headgroup}", patches);
}

// Named "w0", "w1" and so on.
inline json::value worker(int index, const std::vector<std::string>& patches = {}) {
  return pod(std::format("w{}", index),
             std::format("{{ray.io/node-type: worker, ray.io/group: g, "
                         "ray.io/worker-group-replica-index: '{}'}}",
                         index),
             patches);
}

// A cluster that has its head Service and the pods given.
struct Scene {
  Scene(const Edits& edits, const std::vector<json::value>& pods)
      : cluster(ray::testing::make_cluster(edits)) {
    cluster.status.last_update_time = base::format_time(start);
    set_pods(pods);
    add_service(kube::with_record(ray::build_head_service(cluster, ray::ClusterSpec(cluster), {})));
  }

  void set_pods(const std::vector<json::value>& pods) {
    observed.pods.clear();
    for (const json::value& object : pods) {
      observed.pods.push_back(std::make_shared<ray::Pod>(ray::Pod::read(object)));
    }
  }

  void add_service(const json::value& service) {
    observed.services.push_back(std::make_shared<ray::Child>(ray::Child::read(service)));
  }

  void edit(const Edits& edits) {
    const ray::Cluster edited = ray::testing::make_cluster(edits);
    cluster.spec_text = edited.spec_text;
    cluster.annotations = edited.annotations;
    ++cluster.generation;
  }

  // One pass, whose status is stored and whose actions are left to the test.
  Plan pass(base::Duration later = std::chrono::seconds(2)) {
    now += later;
    Plan next = plan(cluster, settings, observed, now);
    observed.memory = next.memory;
    if (next.status) {
      cluster.status = *next.status;
      ++cluster.meta.version;
    }
    return next;
  }

  std::vector<Event> answer(const std::vector<Action>& actions, Outcome::Kind kind,
                            const std::string& text = "") {
    return remember(observed.memory, actions, std::vector<Outcome>(actions.size(), {kind, text}),
                    now);
  }

  [[nodiscard]] kube::Condition condition(std::string_view type) const {
    const kube::Condition* found = cluster.status.conditions.find(type);
    return found != nullptr ? *found : kube::Condition();
  }

  ray::Cluster cluster;
  ray::Settings settings;
  Observed observed;
  base::Time now = start;
};

// "+name" for a create, "-name" for a delete, "~name" for a patch and "?name" for a read. A new pod
// goes by its place: "+head", "+2", or "+2.1" for a host of a replica.
inline std::string summary(const std::vector<Action>& actions) {
  std::vector<std::string> words;
  for (const Action& action : actions) {
    std::string name = action.name;
    if (action.verb == Action::Verb::create && action.resource == kube::pods) {
      const ray::Pod made = ray::Pod::read(json::value(action.body));
      name = made.replica_index ? std::to_string(*made.replica_index) : "head";
      if (!made.replica_name.empty()) name += std::format(".{}", made.host_index);
    }
    if (action.verb == Action::Verb::ensure) name = action.resource.kind;
    words.push_back(std::string_view("+~-??").at(std::to_underlying(action.verb)) + name);
  }
  return base::join(words, " ");
}

}  // namespace rayway::plan::cluster::testing
