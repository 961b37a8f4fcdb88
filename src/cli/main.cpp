#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "kube/syntax.hpp"

namespace rayway::cli {
namespace {

constexpr int usage_error = 2;

std::string check_namespace(const std::string& name) {
  return name.empty() || kube::is_dns_subdomain(name) ? "" : "\"" + name + "\" is not a namespace";
}

void describe_operator(CLI::App& command, OperatorFlags& flags) {
  controller::OperatorOptions& options = flags.options;
  command.option_defaults()->always_capture_default();
  command.add_option("--kubeconfig", options.kubeconfig,
                     "Else KUBECONFIG, the pod's service account, or ~/.kube/config");
  command.add_option("--context", options.context, "The kubeconfig context to use");
  command
      .add_option("-n,--namespace,--watch-namespace", options.namespaces,
                  "Namespaces to serve, separated by commas; all if none")
      ->delimiter(',')
      ->default_str("")
      ->check(check_namespace);
  command.add_flag("--enable-leader-election", options.leader_election,
                   "Act only while holding the Lease ray-operator-leader; on unless =false");
  command
      .add_option("--leader-election-namespace", options.lease_namespace,
                  "Where that Lease is; else the pod's or the context's namespace")
      ->check(check_namespace);
  command.add_option("--metrics-addr", options.metrics_address, "Serves /metrics; 0 for none");
  command.add_option("--health-probe-bind-address", options.health_address,
                     "Serves /healthz and /readyz; 0 for none");
  command.add_option("--feature-gates", flags.feature_gates, "KubeRay's gates: A=true,B=false");
  command
      .add_option("--reconcile-concurrency", options.concurrency,
                  "Clusters worked on at once in one namespace")
      ->check(CLI::Range(1, 1000));
  command.add_option("--qps", options.qps, "Requests a second to the API server; 0 for no limit")
      ->check(CLI::NonNegativeNumber);
  command.add_option("--burst", options.burst, "Requests that may pass --qps at once")
      ->check(CLI::PositiveNumber);
  command.add_option("--log-level", flags.log_level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
}

int run(int argc, char** argv) {
  CLI::App app("Rayway runs Ray clusters on Kubernetes.", "rayway");
  app.set_version_flag("--version", "rayway " RAYWAY_VERSION);
  app.require_subcommand(1);

  bool reference = false;
  CLI::App* crds = app.add_subcommand("crds", "Print the CRDs, for kubectl apply -f -");
  crds->add_flag("--reference", reference, "Print their fields as Markdown instead");

  OperatorFlags flags;
  describe_operator(*app.add_subcommand("operator", "Reconcile ray.io objects"), flags);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_error;
  }
  return crds->parsed() ? print_crds(reference) : run_operator(std::move(flags));
}

}  // namespace
}  // namespace rayway::cli

int main(int argc, char** argv) {
  try {
    return rayway::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "rayway: " << error.what() << '\n';
    return 1;
  }
}
