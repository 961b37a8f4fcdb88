#include "cli/commands.hpp"
#include "io/log.hpp"
#include "io/system.hpp"

namespace rayway::cli {

int run_operator(OperatorFlags flags) {
  io::log::set_level(io::log::parse_level(flags.log_level).value_or(io::log::Level::info));
  auto settings =
      ray::read_settings([](const std::string& name) { return io::env(name.c_str()); },
                         flags.feature_gates, io::read_file("/etc/resolv.conf").value_or(""));
  if (!settings) {
    io::log::error(settings.error().message);
    return 2;
  }
  flags.options.settings = std::move(*settings);
  flags.options.user_agent = "rayway/" RAYWAY_VERSION;
  // Charts pass an empty list to mean every namespace.
  std::erase(flags.options.namespaces, "");
  return controller::run_operator(std::move(flags.options));
}

}  // namespace rayway::cli
