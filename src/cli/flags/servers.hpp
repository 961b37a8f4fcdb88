#pragma once

#include "cli/flags/common.hpp"
#include "cli/gateway_command.hpp"
#include "io/log.hpp"

namespace rayway::cli {

// What the operator and the gateway both take.
inline void describe_server(CLI::App& command, auto& options) {
  describe_kubeconfig(command, options,
                      "Else KUBECONFIG, the pod's service account, or ~/.kube/config");
  command
      .add_option("-n,--namespace,--watch-namespace", options.namespaces,
                  "Namespaces to serve, separated by commas; all if none")
      ->type_name(value_type::ns)
      ->delimiter(',')
      ->default_str("")
      ->check(check_namespace);
  command
      .add_option_function<std::string>(
          "--log-level",
          [](const std::string& name) { io::log::set_level(*io::log::parse_level(name)); },
          "The least that is logged")
      ->default_str("info")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
}

inline void describe_gateway(CLI::App& command, GatewayFlags& flags) {
  gateway::Options& options = flags.options;
  command.option_defaults()->always_capture_default();
  command.add_option("--listen", options.listen, "IP:PORT, or :PORT for every address")->required();
  command.add_option("--domain", options.domain,
                     "The gateway's own host; each cluster gets a host below it");
  CLI::Option* const certificate =
      command
          .add_option("--tls-cert", options.tls_certificate, "PEM file; read again when it changes")
          ->type_name(value_type::file);
  command.add_option("--tls-key", options.tls_key, "Its key")
      ->type_name(value_type::file)
      ->needs(certificate);
  certificate->needs("--tls-key");
  command.add_flag("--allow-cleartext", options.allow_cleartext,
                   "Serve requests without TLS even with a certificate");
  command
      .add_option("--session-key-file", options.session_key_file,
                  "Seals browser sessions; the same on every replica")
      ->type_name(value_type::file);
  command
      .add_option(
          "--cluster", flags.clusters,
          "NAME=HOST[,OPTION]...: serve this Ray, and ask no Kubernetes. Options: client=PORT, "
          "dashboard=PORT, gcs=PORT, serve=PORT, serve-grpc=PORT, tls-dir=DIR, no-token, "
          "expose-gcs, public-serve")
      ->allow_extra_args(false)
      ->default_str("");
  command
      .add_option("--token-file", options.token_files,
                  "What callers must show; one for each --cluster, or one for all")
      ->type_name(value_type::file)
      ->allow_extra_args(false)
      ->default_str("");
  describe_server(command, options);
  command.add_option(
      "--drain-lease", flags.drain_lease,
      "NAMESPACE/NAME of the Lease on which it tells the operator which clusters it uses");
  command.add_option("--metrics-addr", options.metrics_address,
                     "Serves /metrics, /healthz and /readyz; 0 for none");
  command.add_flag("--access-log", options.access_log,
                   "A line for each request on standard output; on unless =false");
  const auto add_seconds = [&](const char* name, double& seconds, double least, const char* help) {
    command.add_option(name, seconds, help)
        ->type_name("SECONDS")
        ->check(CLI::Range(least, 86400.0).description(""));
  };
  add_seconds("--ping-interval", options.ping_seconds, 0.1,
              "Keeps proxies in front from timing out");
  add_seconds("--hold-timeout", options.hold_seconds, 0,
              "How long a caller may wait for its cluster to start");
  add_seconds("--drain-delay", options.drain_delay_seconds, 0,
              "How long to go on accepting after SIGTERM");
  add_seconds("--drain-timeout", options.drain_seconds, 0,
              "How long requests in flight then get to finish");
  command
      .add_option("--buffer-limit", options.buffer_mebibytes,
                  "What may wait for slow readers, in all")
      ->type_name("MIB")
      ->check(CLI::Range(8, 1 << 20));
  command
      .add_option("--max-connections", options.max_connections, "At the limit, idle ones make room")
      ->check(CLI::Range(1, 10'000'000));
}

}  // namespace rayway::cli
