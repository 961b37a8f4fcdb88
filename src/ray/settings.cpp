#include "ray/settings.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/text.hpp"
#include "kube/syntax.hpp"
#include "ray/go_flags.hpp"

namespace rayway::ray {
namespace {

struct Switch {
  std::string_view name;
  bool Settings::* setting = nullptr;
};

constexpr std::array toggles{
    Switch{"ENABLE_INIT_CONTAINER_INJECTION", &Settings::inject_init_container},
    Switch{"ENABLE_PROBES_INJECTION", &Settings::inject_probes},
    Switch{"ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE", &Settings::head_cluster_ip},
    Switch{"ENABLE_RANDOM_POD_DELETE", &Settings::delete_unnamed_surplus},
    Switch{"ENABLE_LOGIN_SHELL", &Settings::login_shell},
    Switch{"ENABLE_DETERMINISTIC_HEAD_POD_NAME", &Settings::fixed_head_name},
    Switch{"DELETE_RAYJOB_CR_AFTER_JOB_FINISHES", &Settings::delete_finished_jobs},
    Switch{"ENABLE_ZERO_DOWNTIME", &Settings::replace_service_clusters},
    Switch{"ENABLE_GCS_FT_REDIS_CLEANUP", &Settings::clean_redis},
    Switch{"USE_INGRESS_ON_OPENSHIFT", &Settings::ingress_on_openshift},
};

constexpr std::array periods{
    std::pair{"RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS",
              &Settings::submitter_grace},
    std::pair{"RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS", &Settings::job_silence_limit},
};

struct Gate {
  std::string_view name;
  // The gate that sets all of its stage in KubeRay.
  std::string_view stage;
  bool Settings::* setting = nullptr;
};

constexpr std::string_view alpha = "AllAlpha";
constexpr std::string_view beta = "AllBeta";

constexpr std::array gates{
    // Conditions are always written.
    Gate{"RayClusterStatusConditions", beta},
    Gate{"RayMultiHostIndexing", beta, &Settings::index_workers},
    Gate{"RayJobDeletionPolicy", beta, &Settings::allow_deletion_policies},
    Gate{"RayServiceIncrementalUpgrade", beta, &Settings::upgrade_incrementally},
    Gate{"RayCronJob", alpha, &Settings::run_cron_jobs},
    Gate{"SidecarSubmitterRestart", alpha, &Settings::restart_sidecar_submitter},
    Gate{"RayClusterNetworkPolicy", alpha, &Settings::allow_network_policies},
    Gate{"RayClusterMTLS", alpha, &Settings::allow_mutual_tls},
    Gate{"GCSFaultToleranceEmbeddedStorage", alpha, &Settings::allow_embedded_storage},
    Gate{"RayClusterHistoryServer", alpha, &Settings::allow_history_collector},
    Gate{"KubernetesWAS", alpha, &Settings::use_workload_api},
};

base::Result<bool> parse_switch(std::string_view name, std::string_view text) {
  const std::string word = base::to_lower(base::trim(text));
  if (word == "true" || word == "false") return word == "true";
  return base::invalid(std::format("{} is \"{}\": set it to true or false", name, text));
}

base::Result<> apply_gates(Settings& settings, std::string_view text) {
  const auto chosen = parse_gates(text);
  if (!chosen) return std::unexpected(chosen.error());
  std::vector<std::string> known{std::string(alpha), std::string(beta)};
  for (const Gate& gate : gates) {
    known.emplace_back(gate.name);
    auto choice = chosen->find(gate.name);
    if (choice == chosen->end()) choice = chosen->find(gate.stage);
    if (choice != chosen->end() && gate.setting != nullptr) settings.*gate.setting = choice->second;
  }
  for (const auto& [name, on] : *chosen) {
    if (std::ranges::contains(known, name)) continue;
    return base::invalid(
        std::format("{} is unknown: the gates are {}", name, base::join(known, ", ")));
  }
  return {};
}

// kubelet writes "search NAMESPACE.svc.DOMAIN svc.DOMAIN DOMAIN".
std::optional<std::string> searched_domain(std::string_view resolv_conf) {
  for (const std::string_view line : base::split(resolv_conf, '\n')) {
    if (!line.starts_with("search ")) continue;
    const auto domains = base::split(base::trim(line), ' ');
    for (std::size_t i = 2; i < domains.size(); ++i) {
      if (domains[i].starts_with("svc.") && domains[i - 1].ends_with(domains[i])) {
        return std::string(base::trim(domains[i].substr(4), "."));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

base::Result<Settings> read_settings(const Environment& environment, std::string_view feature_gates,
                                     std::string_view resolv_conf) {
  Settings settings;
  for (const Switch& toggle : toggles) {
    const std::string text = environment(std::string(toggle.name)).value_or("");
    if (text.empty()) continue;
    const auto on = parse_switch(toggle.name, text);
    if (!on) return std::unexpected(on.error());
    settings.*toggle.setting = *on;
  }
  for (const auto& [name, period] : periods) {
    const std::string text = environment(name).value_or("");
    if (text.empty()) continue;
    const int seconds = base::parse_number<int>(base::trim(text)).value_or(0);
    if (seconds <= 0) {
      return base::invalid(std::format("{} is \"{}\": set it to 1 or more seconds", name, text));
    }
    settings.*period = std::chrono::seconds(seconds);
  }
  if (const auto applied = apply_gates(settings, feature_gates); !applied) {
    return std::unexpected(applied.error().within("--feature-gates"));
  }
  // In a pod, this is the address of a Service of the cluster's first family.
  settings.ipv6 = environment("KUBERNETES_SERVICE_HOST").value_or("").contains(':');

  const std::string given = environment("CLUSTER_DOMAIN").value_or("");
  if (given.empty()) {
    settings.cluster_domain = searched_domain(resolv_conf).value_or(settings.cluster_domain);
  } else if (kube::is_dns_subdomain(given.ends_with('.') ? given.substr(0, given.size() - 1)
                                                         : given)) {
    settings.cluster_domain = given;
  } else {
    return base::invalid(
        std::format("CLUSTER_DOMAIN is \"{}\": set it to a domain such as cluster.local", given));
  }
  return settings;
}

}  // namespace rayway::ray
