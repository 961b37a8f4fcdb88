#include "ray/network_policies.hpp"

#include <algorithm>
#include <format>

#include "ray/owned.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using base::StringMap;

constexpr int dns_port = 53;
constexpr int openshift_dns_port = 5353;

json::object selector(const StringMap& labels) {
  json::object result;
  result["matchLabels"] = base::to_object(labels);
  return result;
}

StringMap one_label(std::string_view key, std::string_view value) {
  StringMap labels;
  labels.emplace(key, value);
  return labels;
}

// Either may be empty: for the policy's own namespace, or for all pods.
json::object peer(const StringMap& pods, std::string_view ns = {}) {
  json::object result;
  if (!pods.empty()) result["podSelector"] = selector(pods);
  if (!ns.empty()) {
    result["namespaceSelector"] = selector(one_label("kubernetes.io/metadata.name", ns));
  }
  return result;
}

// `side` is "from" or "to".
json::object rule(std::string_view side, json::object other) {
  json::object result;
  base::array_at(result, side).push_back(std::move(other));
  return result;
}

json::object with_port(json::object allowed, int port,
                       std::initializer_list<std::string_view> protocols) {
  for (const std::string_view protocol : protocols) {
    base::array_at(allowed, "ports")
        .push_back(json::object{{"protocol", protocol}, {"port", port}});
  }
  return allowed;
}

JsonView own_rules(const ClusterSpec& spec, const Group& group) {
  const JsonView options = spec["networkPolicy"];
  if (group.type == NodeType::head) return options["head"];
  const JsonView named = options["workerGroups"].find("groupName", group.name);
  return named.present() ? named : options["worker"];
}

// On any port, since a running pod may have others than the spec has by now.
void admit_rayway(json::array& rules, std::string_view component, std::string_view ns) {
  if (ns.empty()) return;
  StringMap labels = one_label(label::app_name, "rayway");
  labels.emplace("app.kubernetes.io/component", component);
  rules.push_back(rule("from", peer(labels, ns)));
}

void admit_submitters(json::array& rules, const Cluster& cluster, const Group& head) {
  json::object submitters = rule("from", peer(one_label(label::submits_to, cluster.meta.key.name)));
  // KubeRay's have only these labels.
  if (cluster.owner_kind == jobs.kind) {
    base::array_at(submitters, "from").push_back(peer(origin_labels(jobs, cluster.owner.name)));
  }
  rules.push_back(with_port(std::move(submitters), dashboard_port.of(head), {"TCP"}));
}

// A resolver may be a pod, a cache on the node or a cloud's address, so no selector finds them all.
// Whoever knows better says so with a rule for its port.
void allow_dns(json::array& rules, JsonView own) {
  const auto is_dns = [](JsonView port) {
    const auto number = port["port"].integer();
    return port["protocol"].text() == "UDP" && (number == dns_port || number == openshift_dns_port);
  };
  for (const JsonView each : own.items()) {
    if (std::ranges::any_of(each["ports"].items(), is_dns)) return;
  }
  rules.push_back(with_port({}, dns_port, {"UDP", "TCP"}));
  rules.push_back(
      with_port(rule("to", peer({}, "openshift-dns")), openshift_dns_port, {"UDP", "TCP"}));
}

void append(json::array& rules, JsonView own) {
  rules.insert(rules.end(), own.items().begin(), own.items().end());
}

}  // namespace

bool denies_ingress(const ClusterSpec& spec) {
  return spec["networkPolicy"].present() && spec["networkPolicy"]["mode"].text() != "DenyAllEgress";
}

bool denies_egress(const ClusterSpec& spec) {
  return spec["networkPolicy"].present() &&
         spec["networkPolicy"]["mode"].text() != "DenyAllIngress";
}

std::string network_policy_name(const Cluster& cluster, NodeType type, std::string_view group) {
  const std::string& name = cluster.meta.key.name;
  return type == NodeType::head ? name + "-head" : std::format("{}-workers-{}", name, group);
}

json::object build_network_policy(const Cluster& cluster, const ClusterSpec& spec,
                                  const Group& group, const Settings& settings) {
  const bool head = group.type == NodeType::head;
  const StringMap members = one_label(label::cluster, cluster.meta.key.name);
  const JsonView own = own_rules(spec, group);

  StringMap pods = members;
  pods.emplace(label::node_type, to_string(group.type));
  if (!head) pods.emplace(label::group, group.name);
  json::object body;
  body["podSelector"] = selector(pods);
  if (denies_ingress(spec)) {
    base::array_at(body, "policyTypes").emplace_back("Ingress");
    json::array& rules = base::array_at(body, "ingress");
    rules.push_back(rule("from", peer(members)));
    if (head) admit_submitters(rules, cluster, group);
    admit_rayway(rules, "operator", settings.operator_namespace);
    admit_rayway(rules, "gateway", settings.gateway.account.ns);
    append(rules, own["ingressRules"]);
  }
  if (denies_egress(spec)) {
    base::array_at(body, "policyTypes").emplace_back("Egress");
    json::array& rules = base::array_at(body, "egress");
    rules.push_back(rule("to", peer(members)));
    allow_dns(rules, own["egressRules"]);
    append(rules, own["egressRules"]);
  }

  StringMap labels = common_labels(cluster);
  labels.emplace(label::group, group.name);
  json::object policy = new_child(cluster, network_policies,
                                  network_policy_name(cluster, group.type, group.name), labels);
  policy["spec"] = std::move(body);
  return policy;
}

}  // namespace rayway::ray
