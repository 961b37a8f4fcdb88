#pragma once

#include <format>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/flags/servers.hpp"
#include "io/system.hpp"

namespace rayway::cli {

inline std::string check_zap_level(const std::string& level) {
  const std::string name = base::to_lower(level);
  const bool known = name == "debug" || name == "info" || name == "error" || name == "panic";
  return known || base::parse_number<int>(name) > 0 ? "" : "give debug, info, error or a number";
}

inline void describe_operator_log(CLI::App& command, LogFlags& log) {
  const CLI::IsMember encoders({"json", "console", ""});
  const auto add_encoder = [&](const char* name, std::string& encoder, const char* help) {
    command.add_option(name, encoder, help)->check(encoders.description("{json,console}"));
  };
  add_encoder("--log-stdout-encoder", log.encoder, "The form of the log; else json");
  command.add_option("--log-file-path", log.file, "Gets a copy of the log")
      ->type_name(value_type::file);
  add_encoder("--log-file-encoder", log.file_encoder, "The form of that copy; else json");
  command.add_flag("--zap-devel", log.zap_development, "Default to console and debug");
  add_encoder("--zap-encoder", log.zap_encoder, "As --log-stdout-encoder, which wins");
  command.add_option("--zap-log-level", log.zap_level, "As --log-level, which wins")
      ->check(check_zap_level);
  command.add_option("--zap-time-encoding", log.zap_time, "The form of times in the log")
      ->check(CLI::IsMember({"epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano"}));
  command.add_option("--zap-stacktrace-level", log.zap_stack_level, "KubeRay's; has no effect");
}

inline void describe_operator(CLI::App& command, OperatorFlags& flags) {
  controller::OperatorOptions& options = flags.options;
  command.option_defaults()->always_capture_default();
  describe_server(command, options);
  command
      .add_option("--ignore-kuberay", options.ignored_rivals,
                  "Namespaces whose KubeRay is known to serve others than this operator")
      ->type_name(value_type::ns)
      ->delimiter(',')
      ->default_str("")
      ->check(check_namespace);
  // As in Go, where a chart's extra arguments replace its own.
  command.option_defaults()->take_last();
  command.get_option("--kubeconfig")->take_last();
  command
      .add_option("--config", flags.config_path,
                  "KubeRay's configuration file; what it sets replaces the flags")
      ->type_name(value_type::file);
  command.add_flag("--enable-leader-election", options.leader_election,
                   "Act only while holding the Lease ray-operator-leader; on unless =false");
  command
      .add_option("--leader-election-namespace", options.lease_namespace,
                  "Where that Lease is; else the pod's or the context's namespace")
      ->type_name(value_type::ns)
      ->check(check_namespace);
  command.add_option("--metrics-addr", options.metrics_address, "Serves /metrics; 0 for none");
  command.add_flag("--enable-metrics", options.object_metrics,
                   "Metrics of each cluster, job and service; on unless =false");
  command.add_option("--health-probe-bind-address", options.health_address,
                     "Serves /healthz and /readyz; 0 for none");
  command.add_option("--feature-gates", flags.feature_gates, "KubeRay's gates: A=true,B=false");
  command.add_option("--batch-scheduler", flags.batch_scheduler,
                     "volcano, yunikorn, kai-scheduler or scheduler-plugins");
  command.add_flag("--enable-batch-scheduler", flags.use_volcano,
                   "Deprecated: --batch-scheduler=volcano");
  command.add_flag("--use-kubernetes-proxy", flags.use_api_proxy,
                   "Reach the heads' dashboards through the API server");
  command.add_option("--ip-family", flags.ip_family, "Of pods' first addresses; detected in a pod")
      ->transform(CLI::IsMember({"IPv4", "IPv6"}, CLI::ignore_case));
  command
      .add_option("--reconcile-concurrency", options.concurrency,
                  "Clusters worked on at once in one namespace")
      ->check(CLI::Range(1, 1000));
  command.add_option("--gateway-url", flags.gateway_url,
                     "The gateway's public URL, to publish on each cluster; else https://DOMAIN");
  command.add_option("--gateway-domain", flags.gateway_domain,
                     "The gateway's --domain, to publish each dashboard's URL");
  command.add_option(
      "--gateway-service-account", flags.gateway_account,
      "NAMESPACE/NAME of the account that may read each head's Secrets, and of its --drain-lease");
  command.add_option("--qps", options.qps,
                     "Requests a second to the API server; 0 or less for no limit");
  command.add_option("--burst", options.burst, "Requests that may pass --qps at once")
      ->check(CLI::Range(0, 1'000'000).description(""));
  command.add_flag("--forced-cluster-upgrade", flags.forced_upgrade, "KubeRay's; has no effect");
  describe_operator_log(command, flags.log);
}

// Gives the file's values to the parser, which checks them as it does flags.
inline base::Result<> apply_config_file(CLI::App& command, OperatorFlags& flags) {
  if (flags.config_path.empty()) return {};
  auto config = io::read_file(flags.config_path).and_then(ray::ConfigFile::parse);
  if (!config) return std::unexpected(config.error());
  for (const auto& [key, flag, value] : config->entries) {
    CLI::Option* const option = command.get_option(std::string(flag));
    if (option->count() > 0 && base::join(option->results(), ",") != value) {
      flags.warnings.push_back(std::format("{} is ignored: --config sets {}", flag, key));
    }
    try {
      option->clear();
      option->add_result(value)->run_callback();
    } catch (const CLI::ParseError& error) {
      return base::invalid(std::format("{}, which stands for {}", key, error.what()));
    }
  }
  flags.config = std::move(*config);
  return {};
}

}  // namespace rayway::cli
