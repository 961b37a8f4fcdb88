#include <algorithm>
#include <array>
#include <unordered_map>

#include "checks/manifest/checks.hpp"
#include "checks/manifest/network_rules.hpp"
#include "checks/network_policy.hpp"
#include "ray/gcs_store.hpp"
#include "ray/network_policies.hpp"
#include "ray/token_auth.hpp"

// NetworkPolicies against the flows that Ray needs.
namespace rayway::checks::manifest {
namespace {

// Stands for the ports that Ray picks at random, which only a wide rule covers.
constexpr int some_random_port = 44'217;
constexpr ray::RayPort node_manager_port{"node-manager-port", some_random_port};
constexpr ray::RayPort object_manager_port{"object-manager-port", some_random_port};
constexpr ray::RayPort first_worker_port{"min-worker-port", 10'002};

// Each policy under the rarest label that it demands, so that a pod meets few of them.
class PolicyIndex {
 public:
  explicit PolicyIndex(const Inventory& inventory) {
    std::vector<std::pair<const Object*, std::vector<std::string>>> policies;
    std::unordered_map<std::string, int> uses;
    for (const Object& object : inventory.objects) {
      if (!is_kind(object, "networking.k8s.io", "NetworkPolicy")) continue;
      policies.emplace_back(&object, demands(object, namespace_of(object, inventory)));
      for (const std::string& label : policies.back().second) ++uses[label];
    }
    for (const auto& [policy, labels] : policies) {
      policies_[*std::ranges::min_element(labels, {}, [&](const std::string& label) {
        return uses[label];
      })].push_back(policy);
    }
  }

  [[nodiscard]] bool empty() const { return policies_.empty(); }

  [[nodiscard]] std::vector<const Object*> near(const Pod& pod) const {
    std::vector<const Object*> found;
    const auto add = [&](const std::string& label) {
      if (const auto entry = policies_.find(label); entry != policies_.end())
        found.append_range(entry->second);
    };
    if (pod.spec["hostNetwork"].is_true()) return found;
    add(pod.ns);
    for (const auto& [key, value] : pod.labels) add(say("{}/{}={}", pod.ns, key, value));
    return found;
  }

 private:
  // Only the namespace, if it demands no label.
  static std::vector<std::string> demands(const Object& policy, const std::string& ns) {
    const JsonView selector = JsonView(policy.tree)["spec"]["podSelector"];
    std::vector<std::string> labels;
    for (const auto& [key, value] : selector["matchLabels"].string_map())
      labels.push_back(say("{}/{}={}", ns, key, value));
    for (const JsonView term : selector["matchExpressions"].items()) {
      if (term["operator"].text() == "In" && term["values"].items().size() == 1)
        labels.push_back(say("{}/{}={}", ns, term["key"].text(), term["values"].at(0).text()));
    }
    if (labels.empty()) labels.push_back(ns);
    return labels;
  }

  std::unordered_map<std::string, std::vector<const Object*>> policies_;
};

struct End {
  const Pod& pod;
  Peer peer;
  std::vector<const Object*> policies;
};

// Whether none of the ports on which a service of the cluster may listen can be reached.
std::optional<Block> blocks_outward(const End& from, std::initializer_list<int> ports,
                                    std::string_view protocol) {
  const Peer anywhere;
  std::optional<Block> block;
  for (const int port : ports) {
    block = find_block({from.peer, anywhere, port, protocol}, from.policies, {});
    if (!block) break;
  }
  return block;
}

constexpr std::string_view api_server_rule = "{ports: [{port: 443}, {port: 6443}]}";

// The policy that keeps a pod from the API server, if the pod needs that.
std::optional<Block> blocks_api_server(const End& end) {
  const Cluster* const cluster = end.pod.cluster;
  if (cluster == nullptr || !(ray::delegates_auth(cluster->spec) ||
                              (end.pod.type == NodeType::head && cluster->spec.autoscales()))) {
    return std::nullopt;
  }
  return blocks_outward(end, {443, 6443, 8443}, "TCP");
}

std::string api_server_flow(const Pod& pod) {
  return say("{} in {} from reaching the API server",
             ray::delegates_auth(pod.cluster->spec) ? "Ray's token checks" : "the autoscaler",
             pod.title);
}

class FlowCheck {
 public:
  FlowCheck(const Scene& scene, const PolicyIndex& index, Reporter& reporter)
      : scene_(scene), index_(index), reporter_(reporter) {}

  void check_worker(const Pod& pod) {
    const End worker = end_of(pod);
    if (const auto block = blocks_outward(worker, {53, 5353}, "UDP")) {
      report(*block, pod, say("{} from reaching DNS, so it cannot find its head", pod.title),
             "{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}");
    }
    check_api_server(worker);
    if (pod.head == nullptr) return;
    const End head = end_of(*pod.head);
    const auto gcs = pod.head->port(ray::gcs_port);
    if (gcs && is_blocked(worker, head, *gcs, say("GCS on port {}", *gcs))) return;
    if (!is_node_blocked(head, worker) && !is_node_blocked(worker, head) &&
        (pod.group == nullptr || pod.group->max_replicas > 1))
      is_node_blocked(worker, worker);
  }

  void check_head(const Pod& pod) {
    const End head = end_of(pod);
    const Cluster& cluster = *pod.cluster;
    check_api_server(head);
    const auto port = pod.port(ray::dashboard_port);
    if (!port || cluster.model.origin_kind.empty()) return;
    const auto blocks = [&](const Peer& from) {
      return find_block({from, head.peer, *port}, {}, head.policies);
    };
    const auto block = blocks({});
    // A rule that picks certain pods of this namespace may be meant for the operator.
    const Peer stranger{.ns = pod.ns, .labels = base::StringMap()};
    const Peer kuberay{
        .ns = pod.ns,
        .labels = base::StringMap{{"app.kubernetes.io/name", "kuberay-operator"},
                                  {"app.kubernetes.io/component", "kuberay-operator"}}};
    if (!block || (blocks(stranger) && !blocks(kuberay))) return;
    const bool certain = blocks({.ns = pod.ns}).has_value();
    report(*block, pod,
           say("the operator from reaching the dashboard of {} on port {}{}", pod.title, *port,
               certain ? "" : ", unless it runs in this namespace"),
           say("{{from: [{{namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: "
               "OPERATOR_NAMESPACE}}}}}}], ports: [{{port: {}}}]}}",
               *port),
           certain);
  }

 private:
  [[nodiscard]] End end_of(const Pod& pod) const {
    End end{pod, {.ns = pod.ns, .labels = pod.labels, .pod_spec = pod.spec}, index_.near(pod)};
    if (const JsonView ns = scene_.find_global(*pod.place.object, "Namespace", pod.ns);
        ns.present()) {
      end.peer.namespace_labels = ns["metadata"]["labels"].string_map();
    }
    return end;
  }

  void check_api_server(const End& end) {
    if (const auto block = blocks_api_server(end))
      report(*block, end.pod, api_server_flow(end.pod), api_server_rule);
  }

  bool is_node_blocked(const End& from, const End& to) {
    return std::ranges::any_of(
        std::array{node_manager_port, object_manager_port, first_worker_port},
        [&](const ray::RayPort& which) {
          const auto port = to.pod.port(which);
          if (!port || (which.param == first_worker_port.param && to.pod.flag("worker-port-list")))
            return false;
          return is_blocked(from, to, *port,
                            *port == some_random_port ? "its random ports" : say("port {}", *port));
        });
  }

  bool is_blocked(const End& from, const End& to, int port, std::string_view what) {
    const auto block = find_block({from.peer, to.peer, port}, from.policies, to.policies);
    if (!block) return false;
    const Cluster* const cluster = from.pod.cluster;
    const std::string selector =
        cluster != nullptr && cluster == to.pod.cluster &&
                kind_of(*from.pod.place.object) == ray::clusters.kind
            ? say("{{matchLabels: {{ray.io/cluster: {}}}}}", cluster->model.meta.key.name)
            : "{}";
    report(*block, from.pod,
           say("{} from reaching {} at {}", from.pod.title,
               &from == &to ? "its other pods" : to.pod.title, what),
           say("{{{}: [{{podSelector: {}}}]}}",
               block->direction == Direction::ingress ? "from" : "to", selector));
    return true;
  }

  // The finding is the policy's; a live one is shown with the Ray object that it stops.
  void report(const Block& block, const Pod& pod, std::string_view flow, std::string_view allowance,
              bool certain = true) {
    const std::string_view list = block.direction == Direction::ingress ? "ingress" : "egress";
    reporter_.add(rule::policy_blocks_flow,
                  scene_.inventory.live ? pod.place : Place{block.policy, "spec"} / list,
                  say("{} keeps {}.", title_of(*block.policy), flow),
                  say("Add this to its spec.{}: {}", list, allowance), error_if(certain));
  }

  const Scene& scene_;
  const PolicyIndex& index_;
  Reporter& reporter_;
};

// The operator's policies leave a cluster's inner traffic and DNS open, and no other way out.
void check_generated_policy(const Pod& pod, Reporter& reporter) {
  const Cluster& cluster = *pod.cluster;
  const bool head = pod.type == NodeType::head;
  const Object policy{ray::build_network_policy(cluster.model, cluster.spec, *pod.group, {})};
  const End end{pod, {.ns = pod.ns, .labels = pod.labels, .pod_spec = pod.spec}, {&policy}};
  const auto report = [&](std::string_view flow, std::string_view allowance) {
    reporter.add(
        rule::policy_blocks_flow, cluster.place / "networkPolicy",
        say("The networkPolicy keeps {}, unless another policy allows it.", flow),
        say("Add this to networkPolicy.{}.egressRules: {}", head ? "head" : "worker", allowance),
        Severity::warning);
  };
  if (blocks_api_server(end)) report(api_server_flow(pod), api_server_rule);
  if (head && ray::denies_egress(cluster.spec) &&
      ray::gcs_store(cluster.model, cluster.spec) == ray::GcsStore::redis &&
      !ray::has_local_redis(cluster.spec) &&
      cluster.spec["networkPolicy"]["head"]["egressRules"].items().empty()) {
    report(say("{} from reaching Redis", pod.title), "{ports: [{port: REDIS_PORT}]}");
  }
}

}  // namespace

void check_policies(const Scene& scene, Reporter& reporter) {
  const PolicyIndex index(scene.inventory);
  FlowCheck flows(scene, index, reporter);
  for (const Pod& pod : scene.pods) {
    if (pod.cluster != nullptr && pod.cluster->spec["networkPolicy"].present() &&
        !scene.inventory.live) {
      if (pod.group != nullptr) check_generated_policy(pod, reporter);
    } else if (!index.empty()) {
      if (pod.type == NodeType::worker) flows.check_worker(pod);
      if (pod.type == NodeType::head && pod.cluster != nullptr) flows.check_head(pod);
    }
  }
}

}  // namespace rayway::checks::manifest
