#include "ray/start_command.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "base/text.hpp"
#include "kube/quantity.hpp"
#include "ray/resources.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using base::StringMap;
using kube::Quantity;
using CustomResources = std::map<std::string, double, std::less<>>;

// Kubernetes' name for an accelerator, and Ray's.
constexpr auto accelerators = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"aws.amazon.com/neuroncore", "neuron_cores"},
    {tpu_resource, "TPU"},
});

// `ray start` wants a value for these; its other boolean options are bare flags.
constexpr std::array<std::string_view, 3> valued_booleans{"log-color", "include-dashboard",
                                                          "include-log-monitor"};

// Resource names are text, not shell. Doubling "$" stops kubelet from expanding "$(NAME)".
std::string as_shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? "'\\''" : letter == '$' ? "$$" : std::string(1, letter);
  }
  return word + "'";
}

std::string as_param(const CustomResources& resources) {
  std::vector<std::string> members;
  members.reserve(resources.size());
  for (const auto& [name, amount] : resources) {
    members.push_back(std::format("{}:{}", base::to_text(json::string(name)), amount));
  }
  return as_shell_word("{" + base::join(members, ",") + "}");
}

// Reads both '{"a": 1}' and "{\"a\": 1}". What needs a shell to work out gives nothing.
std::optional<CustomResources> from_param(std::string_view param) {
  std::string text(base::trim(param, "'\" "));
  if (!base::trim(param).starts_with('\'')) std::erase(text, '\\');
  const auto parsed = base::parse_json(text.empty() ? "{}" : text);
  if (!parsed || !parsed->is_object() || text.contains('$')) return std::nullopt;
  CustomResources resources;
  for (const auto& [name, amount] : parsed->get_object()) {
    if (!amount.is_number()) return std::nullopt;
    resources[std::string(name)] = amount.to_number<double>();
  }
  return resources;
}

void apply_group_resources(StringMap& params, const Group& group) {
  CustomResources custom;
  for (const auto& [name, text] : group.spec["resources"].members()) {
    const Quantity amount = Quantity::read(text);
    const std::string kind = base::to_lower(name);
    if (kind == "cpu") {
      params["num-cpus"] = std::to_string(amount.rounded_up());
    } else if (kind == "memory") {
      params["memory"] = std::to_string(amount.rounded_up());
    } else if (is_gpu_resource(kind)) {
      params["num-gpus"] = std::to_string(amount.rounded_up());
    } else {
      custom[std::string(name)] = amount.approximate();
    }
  }
  if (!custom.empty()) params["resources"] = as_param(custom);
}

void apply_group_labels(StringMap& params, const Group& group) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : group.spec["labels"].string_map()) {
    labels.push_back(std::format("{}={}", key, value));
  }
  if (!labels.empty()) params["labels"] = base::join(labels, ",");
}

void default_amount(StringMap& params, const std::string& param, JsonView value) {
  const Quantity amount = Quantity::read(value);
  if (!amount.is_zero()) params.try_emplace(param, std::to_string(amount.rounded_up()));
}

void default_accelerator(StringMap& params, JsonView limits) {
  auto custom = from_param(params.contains("resources") ? params["resources"] : "");
  if (!custom || std::ranges::any_of(accelerators, [&](const auto& accelerator) {
        return custom->contains(accelerator.second);
      })) {
    return;
  }
  for (const auto& [limit, ray_name] : accelerators) {
    if (const Quantity amount = Quantity::read(limits[limit]); !amount.is_zero()) {
      custom->emplace(ray_name, amount.approximate());
      params["resources"] = as_param(*custom);
      return;
    }
  }
}

// Ray would otherwise offer the whole machine's resources.
void default_from_container(StringMap& params, JsonView resources) {
  const JsonView limits = resources["limits"];
  default_amount(params, "num-cpus", limits["cpu"]);
  default_amount(params, "num-cpus", resources["requests"]["cpu"]);
  default_amount(params, "memory", limits["memory"]);
  for (const auto& [name, unused] : limits.string_map()) {
    if (is_gpu_resource(name)) default_amount(params, "num-gpus", limits[name]);
  }
  default_accelerator(params, limits);
}

std::string as_flags(const StringMap& params) {
  std::string flags;
  for (const auto& [key, value] : params) {
    const std::string word = base::to_lower(value);
    if ((word != "true" && word != "false") || std::ranges::contains(valued_booleans, key)) {
      flags += std::format(" --{}={}", key, value);
    } else if (word == "true") {
      flags += " --" + key;
    }
  }
  return flags;
}

}  // namespace

std::string gcs_port_text(const ClusterSpec& spec) {
  const JsonView port = spec.head().start_param(gcs_port.param);
  return port.present() ? port.string() : std::to_string(gcs_port.fallback);
}

std::string start_command(const ClusterSpec& spec, const Group& group, std::string_view head_host,
                          StringMap overrides) {
  StringMap params = std::move(overrides);
  params.merge(group.spec["rayStartParams"].string_map());
  apply_group_resources(params, group);
  apply_group_labels(params, group);
  default_from_container(params, group.ray_container()["resources"]);
  for (const RayPort& port : {metrics_port, agent_port}) {
    params.try_emplace(std::string(port.param), std::to_string(port.fallback));
  }
  params["block"] = "true";
  if (group.type == NodeType::worker) {
    params.try_emplace("address", std::format("{}:{}", head_host, gcs_port_text(spec)));
    return "ray start" + as_flags(params);
  }
  params.try_emplace("dashboard-host", "0.0.0.0");
  if (spec.autoscales()) params["no-monitor"] = "true";
  const JsonView store = spec["gcsFaultToleranceOptions"];
  if (store["redisUsername"].present()) params["redis-username"] = R"("$REDIS_USERNAME")";
  if (store["redisPassword"].present()) params["redis-password"] = R"("$REDIS_PASSWORD")";
  return "ray start --head" + as_flags(params);
}

void run_in_shell(json::object& container, std::string_view script, const Settings& settings) {
  container["command"] = json::array{"/bin/bash", settings.login_shell ? "-cl" : "-c", "--"};
  container["args"].emplace_array().emplace_back(script);
}

}  // namespace rayway::ray
