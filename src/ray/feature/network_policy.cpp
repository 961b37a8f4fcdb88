#include <algorithm>
#include <format>

#include "kube/syntax.hpp"
#include "ray/features.hpp"
#include "ray/network_policies.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

void check_rules(const ClusterSpec& spec, JsonView rules, const std::string& field,
                 Problems& problems) {
  const auto check = [&](std::string_view list, bool denied) {
    problems.refuse_if(
        !denied && !rules[list].items().empty(), std::format("{}.{}", field, list),
        std::format("the mode {} leaves this direction open; remove them or use DenyAll",
                    spec["networkPolicy"]["mode"].text()));
  };
  check("ingressRules", denies_ingress(spec));
  check("egressRules", denies_egress(spec));
}

}  // namespace

void check_network_policy(const Subject& subject, Problems& problems) {
  const ClusterSpec& spec = subject.spec;
  const JsonView options = spec["networkPolicy"];
  if (!options.present()) return;
  problems.refuse_if(!subject.settings.allow_network_policies, "spec.networkPolicy",
                     "needs the feature gate RayClusterNetworkPolicy; turn it on");
  check_rules(spec, options["head"], "spec.networkPolicy.head", problems);
  check_rules(spec, options["worker"], "spec.networkPolicy.worker", problems);
  for (const JsonView rules : options["workerGroups"].items()) {
    const std::string name = rules["groupName"].string();
    const std::string field = std::format("spec.networkPolicy.workerGroups[{}]", name);
    check_rules(spec, rules, field, problems);
    problems.refuse_if(!std::ranges::contains(spec.workers(), name, &Group::name), field,
                       "no worker group has this name; correct it or remove the entry");
  }
  for (const Group& group : spec.workers()) {
    problems.refuse_if(!kube::is_dns_subdomain("x-" + group.name), group.field + ".groupName",
                       "is part of a NetworkPolicy's name; use lower-case letters, digits and '-'");
  }
}

}  // namespace rayway::ray
