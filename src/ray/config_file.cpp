#include "ray/config_file.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "kube/quantity.hpp"
#include "kube/syntax.hpp"
#include "ray/schema/kubernetes_types.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

struct FlagKey {
  std::string_view key;
  std::string_view flag;
  std::string_view type = "string";
};

constexpr auto flag_keys = std::to_array<FlagKey>({
    {"batchScheduler", "--batch-scheduler"},
    {"burst", "--burst", "integer"},
    {"enableBatchScheduler", "--enable-batch-scheduler", "boolean"},
    {"enableLeaderElection", "--enable-leader-election", "boolean"},
    {"enableMetrics", "--enable-metrics", "boolean"},
    {"leaderElectionNamespace", "--leader-election-namespace"},
    {"logFile", "--log-file-path"},
    {"logFileEncoder", "--log-file-encoder"},
    {"logStdoutEncoder", "--log-stdout-encoder"},
    {"metricsAddr", "--metrics-addr"},
    {"probeAddr", "--health-probe-bind-address"},
    {"qps", "--qps", "number"},
    {"reconcileConcurrency", "--reconcile-concurrency", "integer"},
    {"useKubernetesProxy", "--use-kubernetes-proxy", "boolean"},
    {"watchNamespace", "--watch-namespace"},
});

constexpr std::array sidecar_keys{"headSidecarContainers", "workerSidecarContainers"};
constexpr std::array map_keys{"defaultPodLabels", "defaultPodAnnotations"};
constexpr const char* env_key = "defaultContainerEnvs";
constexpr const char* deletion_key = "deleteRayJobAfterJobFinishes";

json::value file_schema() {
  const auto list_of = [](std::string_view type) {
    return json::object{{"type", "array"}, {"items", schema::kubernetes_type(type)}};
  };
  json::object keys;
  for (const FlagKey& each : flag_keys) base::object_at(keys, each.key)["type"] = each.type;
  for (const char* key : {"apiVersion", "kind"}) base::object_at(keys, key)["type"] = "string";
  base::object_at(keys, deletion_key)["type"] = "boolean";
  for (const char* key : sidecar_keys) keys[key] = list_of("Container");
  keys[env_key] = list_of("EnvVar");
  for (const char* key : map_keys) {
    base::object_at(keys, key)["type"] = "object";
    base::object_at(base::object_at(keys, key), "additionalProperties")["type"] = "string";
  }
  json::object root;
  root["type"] = "object";
  root["properties"] = std::move(keys);
  return root;
}

// What to write instead, or nothing if `value` has the schema's type.
std::string_view type_fix(JsonView value, JsonView schema) {
  const json::value& found = value.value();
  const std::string_view type = schema["type"].text();
  if (schema["x-kubernetes-int-or-string"].is_true()) {
    if (!schema["pattern"].present()) {
      return found.is_string() || value.integer() ? "" : "a number or a name";
    }
    return found.is_number() || kube::Quantity::parse(value.text()) ? "" : "an amount, as in 4Gi";
  }
  if (type == "string") return found.is_string() ? "" : "text, in quotes";
  if (type == "boolean") return found.is_bool() ? "" : "true or false, without quotes";
  if (type == "integer") return value.integer() ? "" : "a whole number, without quotes";
  if (type == "number") return found.is_number() ? "" : "a number, without quotes";
  if (type == "array") return found.is_array() ? "" : "a list";
  return found.is_object() ? "" : "a mapping";
}

std::string unknown_key_fix(std::string_view key, JsonView schema) {
  const std::string given = base::to_lower(key);
  for (const auto& known : schema["properties"].members()) {
    const std::string name = base::to_lower(known.key());
    if (given == name || given == name + "s" || given + "s" == name) {
      return "write " + std::string(known.key());
    }
  }
  return "check its spelling and indentation";
}

base::Result<> check_shape(JsonView value, JsonView schema, const std::string& path) {
  if (!value.present()) return {};
  if (const std::string_view fix = type_fix(value, schema); !fix.empty()) {
    return base::invalid(std::format("{} has the wrong type: write {}", path, fix));
  }
  std::size_t index = 0;
  for (const JsonView item : value.items()) {
    const std::string place = std::format("{}[{}]", path, index++);
    if (!item.present()) return base::invalid(place + " is empty: remove it");
    if (auto checked = check_shape(item, schema["items"], place); !checked) return checked;
  }
  for (const auto& [key, member] : value.members()) {
    const std::string place = (path.empty() ? "" : path + ".") + base::abbreviate(key, 100);
    JsonView own = schema["properties"][key];
    if (!own.present()) own = schema["additionalProperties"];
    if (!own.present()) {
      return base::invalid(std::format("{} is unknown: {}", place, unknown_key_fix(key, schema)));
    }
    if (auto checked = check_shape(member, own, place); !checked) return checked;
  }
  for (const JsonView required : schema["required"].items()) {
    if (!value[required.text()].present()) {
      return base::invalid(std::format("{} has no {}: add one", path, required.text()));
    }
  }
  return {};
}

// Any of these would have the API server refuse every pod.
base::Result<> check_pod_defaults(JsonView root) {
  for (const char* key : sidecar_keys) {
    std::set<std::string_view> names;
    for (const JsonView container : root[key].items()) {
      const std::string place = std::format("{}[{}]", key, names.size());
      const std::string_view name = container["name"].text();
      const bool fits = kube::is_dns_subdomain(name) && kube::is_label_value(name);
      if (!fits || name.contains('.') || !names.insert(name).second) {
        return base::invalid(place + ".name is taken or malformed: use a-z, 0-9 and -");
      }
      if (container["image"].text().empty()) return base::invalid(place + " has no image: add one");
    }
  }
  for (const JsonView variable : root[env_key].items()) {
    if (variable["name"].text().empty() ||
        (!variable["value"].text().empty() && variable["valueFrom"].present())) {
      return base::invalid(
          std::format("{}: give each a name, and either value or valueFrom", env_key));
    }
  }
  for (const std::string_view key : map_keys) {
    const bool is_label = key == map_keys.front();
    for (const auto& [name, value] : root[key].string_map()) {
      if (kube::is_label_key(is_label ? name : base::to_lower(name)) &&
          (!is_label || kube::is_label_value(value))) {
        continue;
      }
      return base::invalid(std::format(
          "{}.{} is malformed: use up to 63 letters, digits, '-', '_' and '.'", key, name));
    }
  }
  return {};
}

base::Result<json::value> read_document(std::string_view text) {
  auto documents = base::parse_yaml(text);
  if (!documents) return std::unexpected(documents.error());
  if (documents->size() != 1 ||
      JsonView(documents->front())["apiVersion"].text() != "config.ray.io/v1alpha1" ||
      JsonView(documents->front())["kind"].text() != "Configuration") {
    return base::invalid(
        "it must be one document with apiVersion: config.ray.io/v1alpha1 and kind: Configuration");
  }
  return std::move(documents->front());
}

std::vector<ConfigFile::Entry> read_entries(JsonView root) {
  std::vector<ConfigFile::Entry> entries;
  for (const FlagKey& each : flag_keys) {
    const JsonView value = root[each.key];
    std::string text = value.value().is_string() ? value.string() : base::to_text(value.value());
    if (const auto whole = value.integer()) text = std::to_string(*whole);
    // To KubeRay these mean the default.
    if (!value.present() || text.empty() || (each.type == "integer" && text == "0")) continue;
    entries.push_back({each.key, each.flag, std::move(text)});
  }
  return entries;
}

}  // namespace

base::Result<ConfigFile> ConfigFile::parse(std::string_view text) {
  const auto document = read_document(text);
  if (!document) return std::unexpected(document.error());
  const JsonView root = *document;
  const auto checked =
      check_shape(root, file_schema(), "").and_then([&] { return check_pod_defaults(root); });
  if (!checked) return std::unexpected(checked.error());

  json::object defaults;
  for (const char* key : {sidecar_keys[0], sidecar_keys[1], env_key, map_keys[0], map_keys[1]}) {
    if (root[key].present()) defaults[key] = root[key].value();
  }
  return ConfigFile{.entries = read_entries(root),
                    .delete_finished_jobs = root[deletion_key].is_true(),
                    .pod_defaults = defaults.empty() ? "" : base::to_text(defaults)};
}

base::Result<base::StringMap> read_config_flags(std::string_view text) {
  return read_document(text).transform([](const json::value& document) {
    base::StringMap flags;
    for (const ConfigFile::Entry& entry : read_entries(document)) {
      flags.emplace(entry.flag, entry.value);
    }
    return flags;
  });
}

}  // namespace rayway::ray
