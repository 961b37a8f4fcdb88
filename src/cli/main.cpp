#include <CLI/CLI.hpp>
#include <iostream>

#include "base/text.hpp"
#include "cli/completion_command.hpp"
#include "cli/flags/clients.hpp"
#include "cli/flags/operator.hpp"
#include "cli/flags/servers.hpp"

namespace rayway::cli {
namespace {

constexpr int usage_error = 2;

Parameter read_parameter(const CLI::Option& option) {
  // Such as "TEXT:{text,json}".
  const std::string type = option.get_type_name();
  Parameter parameter{.help = option.get_description(),
                      .takes_value = option.get_items_expected_max() > 0,
                      .type = type.substr(0, type.find(':'))};
  for (const std::string& name : option.get_snames()) parameter.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) parameter.names.push_back("--" + name);
  if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
    const std::string_view choices = base::trim(std::string_view(type).substr(brace), "{}");
    for (const std::string_view choice : base::split(choices, ',')) {
      parameter.choices.emplace_back(choice);
    }
  }
  return parameter;
}

Grammar read_grammar(const CLI::App& command) {
  Grammar grammar{.name = command.get_name(), .help = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    grammar.parameters.push_back(read_parameter(*option));
  }
  for (const CLI::App* subcommand : command.get_subcommands({})) {
    grammar.subcommands.push_back(read_grammar(*subcommand));
  }
  return grammar;
}

// `program` is the name that it was called by.
int run(std::string_view program, std::vector<std::string> words) {
  CLI::App app("Rayway runs Ray on Kubernetes, gets you connected, and says why when it cannot.",
               program == "kubectl-rayway" ? "kubectl rayway" : "rayway");
  app.set_version_flag("--version", "rayway " RAYWAY_VERSION);
  app.require_subcommand(1);

  bool reference = false;
  CLI::App* crds = app.add_subcommand("crds", "Print the CRDs, for kubectl apply -f -");
  crds->add_flag("--reference", reference, "Print their fields as Markdown instead");

  OperatorFlags flags;
  CLI::App* reconciler = app.add_subcommand("operator", "Reconcile ray.io objects");
  describe_operator(*reconciler, flags);

  GatewayFlags gateway_flags;
  CLI::App* gateway = app.add_subcommand("gateway", "Serve every cluster on one port");
  describe_gateway(*gateway, gateway_flags);

  ConnectFlags connect_flags;
  CLI::App* connect = app.add_subcommand("connect", "Serve a gateway's cluster on a local port");
  describe_connect(*connect, connect_flags);

  JoinFlags join_flags;
  CLI::App* join = app.add_subcommand("join", "Make this machine a worker of a gateway's cluster");
  describe_join(*join, join_flags);

  DoctorFlags doctor_flags;
  CLI::App* doctor = app.add_subcommand("doctor", "Say why Ray does not work, and how to fix it");
  describe_doctor(*doctor, doctor_flags);

  StatusFlags status_flags;
  CLI::App* status = app.add_subcommand("status", "Show what runs, and what it waits for");
  describe_status(*status, status_flags);

  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's completion script");
  describe_completion(*completion, shell);

  const Grammar grammar = read_grammar(app);
  if (program == "kubectl_complete-rayway") return complete(grammar, words);
  if (!words.empty() && words.front() == "__complete") {
    return complete(grammar, std::span(words).subspan(1));
  }
  // KubeRay's manifests run /manager.
  if (program == "manager") words.insert(words.begin(), "operator");
  if (!words.empty() && words.front() == "operator") {
    words =
        from_go_style(*std::ranges::find(grammar.subcommands, "operator", &Grammar::name), words);
  }
  put_subcommand_first(grammar, words);
  detach_short_values(grammar, words);
  try {
    // CLI11 takes them from the back.
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_error;
  }
  if (completion->parsed()) return print_completion_script(shell);
  if (status->parsed()) return run_status(status_flags);
  if (doctor->parsed()) return run_doctor(doctor_flags);
  if (connect->parsed()) return run_connect(connect_flags);
  if (join->parsed()) return run_join(join_flags);
  if (gateway->parsed()) return run_gateway(std::move(gateway_flags));
  if (crds->parsed()) return print_crds(reference);
  flags.has_log_level = reconciler->count("--log-level") > 0;
  if (const auto applied = apply_config_file(*reconciler, flags); !applied) {
    io::log::error(applied.error().within("--config " + flags.config_path).message);
    return usage_error;
  }
  return run_operator(std::move(flags));
}

}  // namespace
}  // namespace rayway::cli

int main(int argc, char** argv) {
  try {
    if (argc < 1) return rayway::cli::usage_error;
    const std::string_view path = argv[0];
    return rayway::cli::run(path.substr(path.rfind('/') + 1), {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "rayway: " << error.what() << '\n';
    return 1;
  }
}
