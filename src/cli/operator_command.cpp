#include <format>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "http/url.hpp"
#include "io/log.hpp"
#include "io/log_output.hpp"
#include "io/system.hpp"
#include "kube/syntax.hpp"
#include "ray/features.hpp"
#include "ray/go_flags.hpp"

namespace rayway::cli {
namespace {

base::Result<ray::GatewaySettings> read_gateway(const OperatorFlags& flags) {
  ray::GatewaySettings gateway{.domain = base::to_lower(flags.gateway_domain)};
  if (!flags.gateway_account.empty()) {
    const auto account = kube::parse_key(flags.gateway_account);
    if (!account) {
      return base::invalid(std::format("--gateway-service-account is \"{}\": give NAMESPACE/NAME",
                                       flags.gateway_account));
    }
    gateway.account = *account;
  }
  if (!gateway.domain.empty() && !kube::is_dns_subdomain(gateway.domain)) {
    return base::invalid(std::format(
        "--gateway-domain is \"{}\": give a domain such as ray.example.com", flags.gateway_domain));
  }
  if (flags.gateway_url.empty() && gateway.domain.empty()) return gateway;

  auto url =
      http::parse_url(flags.gateway_url.empty() ? "https://" + gateway.domain : flags.gateway_url);
  if (!url) return std::unexpected(url.error().within("--gateway-url"));
  if (!url->user_info.empty() || (!url->target.empty() && url->target != "/")) {
    return base::invalid("--gateway-url has a user, a path or a query: give http[s]://HOST[:PORT]");
  }
  url->target.clear();
  gateway.url = url->text();
  if (!gateway.domain.empty()) {
    url->address.host = gateway.domain;
    gateway.domain = url->authority();
  }
  return gateway;
}

base::Result<> set_up_log(const LogFlags& flags, bool has_level) {
  using io::log::Encoding;
  using io::log::Level;
  if (!has_level && (flags.zap_development || !flags.zap_level.empty())) {
    const std::string name = base::to_lower(flags.zap_level);
    // A number is a degree of debugging.
    io::log::set_level(name == "panic" ? Level::error
                                       : io::log::parse_level(name).value_or(Level::debug));
  }
  const std::string& encoder = flags.encoder.empty() ? flags.zap_encoder : flags.encoder;
  const bool console = encoder.empty() ? flags.zap_development : encoder == "console";
  return io::log::set_output({.encoding = console ? Encoding::console : Encoding::json,
                              .time_encoding = flags.zap_time,
                              .file = flags.file,
                              .file_encoding = flags.file_encoder == "console" ? Encoding::console
                                                                               : Encoding::json})
      .transform_error([](const base::Error& error) { return error.within("--log-file-path"); });
}

base::Result<ray::Settings> read_settings(const OperatorFlags& flags) {
  auto settings =
      ray::read_settings([](const std::string& name) { return io::env(name.c_str()); },
                         flags.feature_gates, io::read_file("/etc/resolv.conf").value_or(""));
  if (!settings) return settings;
  auto gateway = read_gateway(flags);
  if (!gateway) return std::unexpected(gateway.error());
  if (flags.use_volcano && !flags.batch_scheduler.empty()) {
    return base::invalid("--enable-batch-scheduler is given with --batch-scheduler: remove it");
  }
  settings->gateway = std::move(*gateway);
  settings->batch_scheduler = flags.use_volcano ? "volcano" : flags.batch_scheduler;
  settings->use_api_proxy = flags.use_api_proxy;
  settings->pod_defaults = flags.config.pod_defaults;
  if (flags.config.delete_finished_jobs) settings->delete_finished_jobs = true;
  if (!flags.ip_family.empty()) settings->ipv6 = flags.ip_family == "IPv6";
  return ray::check_scheduler_choice(*settings).transform([&] { return *settings; });
}

// Whatever KubeRay takes starts Rayway too, but nothing is ignored in silence.
void warn_of_idle_settings(const OperatorFlags& flags) {
  const auto warn_if = [](bool given, std::string_view message) {
    if (given) io::log::warn(message);
  };
  for (const std::string& warning : flags.warnings) io::log::warn(warning);
  warn_if(flags.use_volcano,
          "--enable-batch-scheduler is deprecated: use --batch-scheduler=volcano");
  warn_if(flags.forced_upgrade,
          "--forced-cluster-upgrade has no effect, as in KubeRay: set a cluster's "
          "upgradeStrategy.type to Recreate");
  warn_if(!flags.log.zap_stack_level.empty(),
          "--zap-stacktrace-level has no effect: Rayway logs no stack traces");
  const auto gates = ray::parse_gates(flags.feature_gates).value_or(ray::GateChoices());
  const auto conditions = gates.find("RayClusterStatusConditions");
  warn_if(conditions != gates.end() && !conditions->second,
          "RayClusterStatusConditions=false has no effect: conditions are always written");
  warn_if(!io::env("RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV").value_or("").empty(),
          "RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV has no effect: Rayway acts on changes, and does "
          "not poll clusters");
  warn_if(base::equals_ignoring_case(io::env("ENABLE_WEBHOOKS").value_or(""), "true"),
          "ENABLE_WEBHOOKS has no effect: Rayway serves no webhooks, and reports a bad spec in its "
          "object's status. While KubeRay's are registered and not served, no Ray object can be "
          "created or changed. Delete those that `kubectl get "
          "validatingwebhookconfigurations,mutatingwebhookconfigurations` lists for ray.io");
}

}  // namespace

int run_operator(OperatorFlags flags) {
  auto settings =
      set_up_log(flags.log, flags.has_log_level).and_then([&] { return read_settings(flags); });
  if (!settings) {
    io::log::error(settings.error().message);
    return 2;
  }
  warn_of_idle_settings(flags);
  controller::OperatorOptions& options = flags.options;
  options.settings = std::move(*settings);
  options.time_zone = io::env("TZ").value_or("");
  options.user_agent = "rayway/" RAYWAY_VERSION;
  options.burst = std::max(options.burst, 1);
  // Charts pass an empty list to mean every namespace.
  std::erase(options.namespaces, "");
  return controller::run_operator(std::move(options));
}

}  // namespace rayway::cli
