#include "ray/validation.hpp"

#include <format>
#include <set>

#include "base/text.hpp"
#include "kube/quantity.hpp"
#include "kube/syntax.hpp"
#include "ray/features.hpp"
#include "ray/services.hpp"
#include "ray/template_shape.hpp"
#include "ray/token_auth.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view autoscaler_v2_variable = "RAY_enable_autoscaler_v2";

JsonView head_variable(const ClusterSpec& spec, std::string_view name) {
  return spec.head().ray_container()["env"].find("name", name);
}

std::string head_variable_field(std::string_view name) {
  return std::format("spec.headGroupSpec.template.spec.containers[0].env[{}]", name);
}

bool variable_selects_v2(const ClusterSpec& spec) {
  const std::string_view value = head_variable(spec, autoscaler_v2_variable)["value"].text();
  return value == "1" || value == "true";
}

class Validator {
 public:
  Validator(const Cluster& cluster, const ClusterSpec& spec, const Settings& settings)
      : cluster_(cluster), spec_(spec), settings_(settings) {}

  std::vector<Problem> run() && {
    check_name();
    check_size();
    check_group(spec_.head());
    check_head_service();
    std::set<std::string_view> names;
    for (const Group& group : spec_.workers()) {
      check_group(group);
      check_group_name(group, names.insert(group.name).second);
      check_bounds(group);
      check_group_scaling(group);
    }
    check_autoscaler();
    check_upgrade_strategy();
    check_token_auth();
    check_features();
    return std::move(problems_);
  }

 private:
  void refuse(std::string field, std::string message, Problem::Kind kind = Problem::Kind::spec) {
    problems_.push_back({kind, std::move(field), std::move(message)});
  }

  void need_version(std::string_view feature, Version first) {
    if (spec_.ray_version() >= first) return;
    refuse("spec.rayVersion",
           std::format(
               "{} needs Ray {}.{} or later, but this is \"{}\"; set it to the image's version",
               feature, first.major, first.minor, spec_["rayVersion"].text()));
  }

  void check_name() {
    const std::string& name = cluster_.meta.key.name;
    if (name.size() <= max_cluster_name_size && kube::is_dns_1035_label(name)) return;
    refuse(
        "metadata.name",
        std::format("Services are named after it, so it must have at most {} lower-case letters, "
                    "digits and hyphens, and start with a letter; create it under another name",
                    max_cluster_name_size),
        Problem::Kind::metadata);
  }

  void check_size() {
    if (spec_.workers().size() > max_worker_groups) {
      refuse("spec.workerGroupSpecs",
             std::format("has more than {} groups; split the cluster", max_worker_groups));
    }
    if (spec_.wanted_workers() > max_worker_pods) {
      refuse("spec.workerGroupSpecs",
             std::format("asks for more than {} pods; lower replicas", max_worker_pods));
    }
  }

  void check_head_service() {
    const JsonView own = spec_.head().spec["headService"];
    const std::string_view name = own["metadata"]["name"].text();
    const std::string field = "spec.headGroupSpec.headService.metadata.name";
    if (!name.empty() && !kube::is_dns_1035_label(name)) {
      refuse(field,
             "use at most 63 lower-case letters, digits and hyphens, starting with a letter");
    }
    if ((spec_.has_multi_host_group() && name == worker_service_name(cluster_)) ||
        (cluster_.is_annotated_true(annotation::enable_serve_service) &&
         name == serve_service_name(cluster_))) {
      refuse(field, "another Service of this cluster has that name; choose another");
    }
    if (own["spec"]["ports"].items().size() + spec_.head().ray_container()["ports"].items().size() >
        max_head_ports) {
      refuse(
          "spec.headGroupSpec",
          std::format(
              "gives the head Service more than {} ports; put port ranges in a Service of your own",
              max_head_ports));
    }
  }

  void check_group(const Group& group) {
    if (const auto part = find_misshapen(group.spec["template"])) {
      refuse(group.field + ".template." + part->path,
             std::format("write it as {}", part->expected));
    } else if (!group.ray_container().present()) {
      refuse(group.field + ".template.spec.containers", "is empty; add the Ray container");
    }
    check_group_resources(group);
    check_group_labels(group);
    check_reserved_container(group);
    const std::string_view restart = group.pod_spec()["restartPolicy"].text();
    if (spec_.autoscaler_version() == "v2" && !restart.empty() && restart != "Never") {
      refuse(group.field + ".template.spec.restartPolicy",
             "autoscaler v2 cannot track a restarted Ray node; remove it or set it to Never");
    }
  }

  void check_group_resources(const Group& group) {
    const json::object& resources = group.spec["resources"].members();
    for (const std::string_view param : {"num-cpus", "num-gpus", "memory", "resources"}) {
      if (!resources.empty() && !group.start_param(param).text().empty()) {
        refuse(std::format("{}.rayStartParams.{}", group.field, param),
               "cannot be combined with the group's resources; keep one of them");
      }
    }
    for (const auto& [name, amount] : resources) {
      const auto quantity = kube::Quantity::parse(JsonView(amount).text());
      if (!quantity || quantity->is_negative()) {
        refuse(std::format("{}.resources.{}", group.field, std::string_view(name)),
               "is not an amount; write it as in \"2\", \"500m\" or \"4Gi\"");
      }
    }
  }

  void check_group_labels(const Group& group) {
    if (group.start_param("labels").present()) {
      refuse(group.field + ".rayStartParams.labels", "move it to the group's labels");
    }
    for (const auto& [key, value] : group.spec["labels"].string_map()) {
      if (!kube::is_label_key(key) || !kube::is_label_value(value)) {
        refuse(std::format("{}.labels.{}", group.field, key),
               "is not a Kubernetes label; use at most 63 letters, digits, '-', '_' and '.'");
      }
    }
  }

  void check_reserved_container(const Group& group) {
    const bool head = group.type == NodeType::head;
    if (head ? !spec_.autoscales() : !settings_.inject_init_container) return;
    const std::string_view name = head ? autoscaler_container_name : wait_container_name;
    for (const std::string_view list : {"containers", "initContainers"}) {
      if (group.pod_spec()[list].find("name", name).present()) {
        refuse(std::format("{}.template.spec.{}", group.field, list),
               std::format("the operator adds a container named {}; rename or remove yours", name));
      }
    }
  }

  void check_group_name(const Group& group, bool unique) {
    const std::string field = group.field + ".groupName";
    if (!unique) refuse(field, std::format("\"{}\" is used twice; rename one group", group.name));
    if (!kube::is_label_value(group.name) ||
        !kube::is_dns_subdomain("x-" + base::to_lower(group.name) + "-x")) {
      refuse(field, "is part of pod names; use at most 63 letters, digits, '-' and '.'");
    }
  }

  void check_bounds(const Group& group) {
    for (const std::string_view key : {"minReplicas", "maxReplicas", "idleTimeoutSeconds"}) {
      if (group.spec[key].integer().value_or(0) < 0) {
        refuse(std::format("{}.{}", group.field, key), "is negative; set it to 0 or more");
      }
    }
    if (group.min_replicas > group.max_replicas && group.max_replicas >= 0) {
      refuse(group.field + ".minReplicas",
             std::format("{} is above maxReplicas, {}; lower it or raise maxReplicas",
                         group.min_replicas, group.max_replicas));
    }
    if (group.hosts < 1 || group.hosts > max_hosts_per_replica) {
      refuse(group.field + ".numOfHosts",
             std::format("set it to a number from 1 to {}", max_hosts_per_replica));
    }
  }

  void check_group_scaling(const Group& group) {
    if (group.suspended && spec_.autoscales()) {
      refuse(group.field + ".suspend",
             "cannot be combined with enableInTreeAutoscaling; set maxReplicas to 0 instead");
    } else if (group.suspended && !settings_.allow_deletion_policies) {
      refuse(group.field + ".suspend", "needs the feature gate RayJobDeletionPolicy; turn it on");
    }
    const bool v2 =
        spec_["autoscalerOptions"]["version"].text() == "v2" || variable_selects_v2(spec_);
    const std::string needs_v2 = "only autoscaler v2 reads it; set autoscalerOptions.version to v2";
    if (group.spec["idleTimeoutSeconds"].present() && !v2) {
      refuse(group.field + ".idleTimeoutSeconds", needs_v2);
    }
    if (group.spec["priority"].integer().value_or(0) != 0) {
      if (!v2) refuse(group.field + ".priority", needs_v2);
      need_version(group.field + ".priority", first_with_group_priority);
    }
  }

  void check_autoscaler() {
    const JsonView options = spec_["autoscalerOptions"];
    if (!spec_.autoscales() && variable_selects_v2(spec_)) {
      refuse(head_variable_field(autoscaler_v2_variable),
             "autoscaling is off; remove it or set enableInTreeAutoscaling");
    }
    if (!spec_.autoscaler_version().empty() &&
        head_variable(spec_, autoscaler_v2_variable).present()) {
      refuse(head_variable_field(autoscaler_v2_variable),
             "cannot be combined with autoscalerOptions.version; remove it");
    }
    if (options["idleTimeoutSeconds"].integer().value_or(0) < 0) {
      refuse("spec.autoscalerOptions.idleTimeoutSeconds", "is negative; set it to 0 or more");
    }
    if (options["env"].find("name", "KUBERAY_GEN_AUTOSCALER_START_CMD").present()) {
      refuse("spec.autoscalerOptions.env[KUBERAY_GEN_AUTOSCALER_START_CMD]",
             "the operator sets it; remove it");
    }
  }

  void check_upgrade_strategy() {
    const std::string& origin = cluster_.origin_kind;
    if (spec_["upgradeStrategy"]["type"].present() &&
        (origin == jobs.kind || origin == serve_services.kind)) {
      refuse("spec.upgradeStrategy.type",
             std::format("a {} decides when its cluster is replaced; remove it", origin));
    }
  }

  void check_token_auth() {
    if (delegates_auth(spec_)) return check_delegated_auth();
    if (asks_for_token(spec_)) need_version("token authentication", first_with_token_auth);
  }

  void check_delegated_auth() {
    need_version("enableK8sTokenAuth", first_with_delegated_auth);
    problems_.refuse_if(!asks_for_token(spec_), "spec.authOptions.mode",
                        "enableK8sTokenAuth needs it to be token; set it so");
    problems_.refuse_if(!spec_["authOptions"]["secretName"].text().empty(),
                        "spec.authOptions.secretName",
                        "with enableK8sTokenAuth Ray takes no token of its own; remove it");
    const auto check_account = [&](const Group& group) {
      const JsonView mounts = group.ray_container()["volumeMounts"];
      problems_.refuse_if(
          group.pod_spec()["automountServiceAccountToken"].boolean() == false &&
              !mounts.find("mountPath", "/var/run/secrets/kubernetes.io/serviceaccount").present(),
          group.field + ".template.spec.automountServiceAccountToken",
          "with enableK8sTokenAuth each Ray node calls the API server; remove it");
    };
    check_account(spec_.head());
    for (const Group& group : spec_.workers()) check_account(group);
  }

  void check_features() {
    for (const auto check : {check_fault_tolerance, check_mutual_tls, check_history_collector,
                             check_network_policy, check_networking, check_scheduling}) {
      check({cluster_, spec_, settings_}, problems_);
    }
  }

  const Cluster& cluster_;
  const ClusterSpec& spec_;
  const Settings& settings_;
  Problems problems_;
};

}  // namespace

std::string describe(std::span<const Problem> problems) {
  constexpr std::size_t most_listed = 5;
  std::vector<std::string> texts;
  for (const Problem& problem : problems.first(std::min(problems.size(), most_listed))) {
    texts.push_back(problem.text());
  }
  return base::join(texts, ". ");
}

std::vector<Problem> validate(const Cluster& cluster, const ClusterSpec& spec,
                              const Settings& settings) {
  return Validator(cluster, spec, settings).run();
}

std::vector<Problem> validate_within(const Cluster& cluster, std::string_view key,
                                     const Settings& settings) {
  std::vector<Problem> problems = validate(cluster, ClusterSpec(cluster), settings);
  for (Problem& problem : problems) {
    if (problem.field.starts_with("spec")) problem.field.insert(4, std::format(".{}", key));
  }
  return problems;
}

}  // namespace rayway::ray
