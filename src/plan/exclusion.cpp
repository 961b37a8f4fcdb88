#include "plan/exclusion.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <format>

#include "base/text.hpp"
#include "kube/syntax.hpp"
#include "ray/config_file.hpp"
#include "ray/go_flags.hpp"
#include "ray/names.hpp"

namespace rayway::plan::exclusion {
namespace {

using base::JsonView;

constexpr std::size_t uuid_size = 36;

std::string_view value_of(const base::StringMap& flags, std::string_view name) {
  const auto found = flags.find(name);
  return found != flags.end() ? std::string_view(found->second) : "";
}

// A mesh may put its proxy first.
JsonView find_container(JsonView containers) {
  for (const JsonView container : containers.items()) {
    if (container["name"].text().contains("kuberay") ||
        container["image"].text().contains("kuberay")) {
      return container;
    }
  }
  return containers.at(0);
}

// With the variables that kubelet expands, as far as the pod gives their values.
std::vector<std::string> arguments_of(JsonView container, std::string_view ns) {
  std::vector<std::string> words;
  for (const std::string_view key : {"command", "args"}) {
    for (const JsonView word : container[key].items()) words.push_back(word.string());
  }
  if (!container["command"].items().empty()) words.erase(words.begin());
  // Another replica of this operator, under KubeRay's labels.
  if (!words.empty() && words.front() == "operator") words.erase(words.begin());
  for (const JsonView variable : container["env"].items()) {
    const JsonView source = variable["valueFrom"];
    if (source.present() && source["fieldRef"]["fieldPath"].text() != "metadata.namespace")
      continue;
    const std::string reference = std::format("$({})", variable["name"].text());
    const std::string value(source.present() ? ns : variable["value"].text());
    for (std::string& word : words) boost::replace_all(word, reference, value);
  }
  return words;
}

// As in `tini -- /manager` and `bash -ec`. No flag of KubeRay's is so short.
bool is_wrapped(const base::StringMap& flags) {
  return flags.contains("") || std::ranges::any_of(flags, [](const auto& flag) {
           return flag.first.size() <= 5 && flag.first.ends_with('c');
         });
}

void find_config(OperatorPod& pod, JsonView container, JsonView volumes) {
  const std::string_view path = value_of(pod.flags, "--config");
  for (const JsonView mount : container["volumeMounts"].items()) {
    std::string_view at = mount["mountPath"].text();
    if (at.ends_with('/')) at.remove_suffix(1);
    if (!path.starts_with(at) || (path != at && path[at.size()] != '/')) continue;
    const JsonView source = volumes.find("name", mount["name"].text())["configMap"];
    if (!source.present()) continue;
    const std::string within = mount["subPath"].string().append(path.substr(at.size()));
    const std::string_view file = base::trim(within, "/");
    pod.config_map = source["name"].text();
    pod.config_key =
        source["items"].items().empty() ? file : source["items"].find("path", file)["key"].text();
  }
}

// KubeRay ignores these flags when it has a file.
base::Result<base::StringMap> flags_in_force(const OperatorPod& pod,
                                             const base::Result<json::value>& config_map) {
  if (is_wrapped(pod.flags)) return base::invalid("another program starts it");
  if (!pod.has_config()) return pod.flags;
  if (pod.config_map.empty()) return base::invalid("its --config file is in no ConfigMap");
  return config_map
      .and_then(
          [&](JsonView map) { return ray::read_config_flags(map["data"][pod.config_key].text()); })
      .transform_error(
          [&](const base::Error& error) { return error.within("ConfigMap " + pod.config_map); });
}

base::Result<Remit> remit_of(const base::StringMap& flags, std::string_view own_namespace) {
  const std::string_view watched = value_of(flags, "--watch-namespace");
  const std::string_view elects = value_of(flags, "--enable-leader-election");
  const std::string_view lease = value_of(flags, "--leader-election-namespace");
  for (const std::string_view text : {watched, elects, lease}) {
    if (text.contains("$(")) return base::invalid("its flags use a variable that is set elsewhere");
  }
  Remit remit;
  // An empty name among them means all.
  const auto names = base::split(watched, ',');
  if (std::cmp_greater(names.size(), std::ranges::count(watched, ','))) {
    remit.namespaces.assign(names.begin(), names.end());
  }
  if (ray::parse_go_bool(elects).value_or(true)) {
    remit.lease_namespace = lease.empty() ? own_namespace : lease;
  }
  return remit;
}

std::string cause_of(const Remit& ours, const Rival& rival) {
  const std::string who = rival.has_pod
                              ? "KubeRay in pod " + rival.name.text()
                              : "KubeRay on host " + base::abbreviate(rival.name.name, 100);
  const std::string or_ignore =
      std::format("; or, if it serves other namespaces, pass --ignore-kuberay={}", rival.name.ns);
  if (!rival.remit) {
    return std::format("{} may act there, and its settings are unknown ({}). Stop it{}", who,
                       rival.remit.error().message, or_ignore);
  }
  const std::string& lease = rival.remit->lease_namespace;
  if (lease.empty()) {
    return who +
           " acts there without leader election. Stop it, or restart it with "
           "--enable-leader-election=true";
  }
  return std::format(
      "{} {} there under the Lease {}/{}, which this operator does not use. Stop it, or start "
      "this one with {}--leader-election-namespace={} (in the chart, leaderElection.namespace){}",
      who, rival.has_pod ? "acts" : "may act", lease, ray::lease_name,
      ours.lease_namespace.empty() ? "--enable-leader-election=true and " : "", lease,
      rival.has_pod ? "" : or_ignore);
}

}  // namespace

OperatorPod OperatorPod::read(JsonView object) {
  const std::string_view phase = object["status"]["phase"].text();
  OperatorPod pod{.meta = kube::read_meta(object),
                  .finished = phase == "Succeeded" || phase == "Failed",
                  .account = object["spec"]["serviceAccountName"].string()};
  if (pod.account.empty()) pod.account = "default";
  const JsonView container = find_container(object["spec"]["containers"]);
  pod.flags = ray::read_go_flags(arguments_of(container, pod.meta.key.ns));
  if (pod.has_config()) find_config(pod, container, object["spec"]["volumes"]);
  return pod;
}

bool OperatorPod::has_config() const { return !value_of(flags, "--config").empty(); }

Election Election::read(JsonView object) {
  const JsonView spec = object["spec"];
  const std::string_view holder = spec["holderIdentity"].text();
  const std::size_t last = holder.rfind('_');
  const bool is_kuberay = last != std::string_view::npos && holder.size() - last - 1 == uuid_size;
  // Twice its duration, since the time is from another machine's clock.
  const std::chrono::seconds life{
      2 * std::clamp<std::int64_t>(spec["leaseDurationSeconds"].integer().value_or(0), 0, 3600)};
  return {.meta = kube::read_meta(object),
          .host = std::string(is_kuberay ? holder.substr(0, last) : ""),
          .renewed = base::parse_time(spec["renewTime"].text()).value_or(base::Time()),
          .life = life};
}

bool Election::is_held(base::Time now) const { return std::chrono::abs(now - renewed) < life; }

Rival rival_in(const OperatorPod& pod, const base::Result<json::value>& config_map) {
  return {.name = pod.meta.key,
          .account = {pod.meta.key.ns, pod.account},
          .remit = flags_in_force(pod, config_map).and_then([&](const base::StringMap& flags) {
            return remit_of(flags, pod.meta.key.ns);
          })};
}

Rival holder_of(const Election& election, std::optional<Rival> pod) {
  const std::string& ns = election.meta.key.ns;
  Rival rival = std::move(pod).value_or(Rival{.name = {ns, election.host}, .has_pod = false});
  // Whoever may write in a namespace can make a Lease, which shows no rights beyond it.
  if (!rival.has_pod && ns != "kube-system") rival.remit->namespaces = {ns};
  // What it does outweighs what its flags say.
  if (rival.remit) rival.remit->lease_namespace = ns;
  return rival;
}

std::string Conflict::refusal() const {
  const std::string names = base::abbreviate(base::join(namespaces, ", "), 200);
  return std::format("Refusing to act in {}: {}",
                     names.empty() ? "any namespace" : "namespace " + names, cause);
}

std::optional<Conflict> find_conflict(const Remit& ours, const Rival& rival) {
  const Remit theirs = rival.remit.value_or(Remit());
  if (!ours.lease_namespace.empty() && ours.lease_namespace == theirs.lease_namespace) {
    return std::nullopt;
  }
  std::vector<std::string> shared = ours.namespaces.empty() ? theirs.namespaces : ours.namespaces;
  if (!theirs.namespaces.empty()) {
    // Any other name would go into a path.
    std::erase_if(shared, [&](const std::string& ns) {
      return !kube::is_dns_subdomain(ns) || !std::ranges::contains(theirs.namespaces, ns);
    });
    if (shared.empty()) return std::nullopt;
  }
  return Conflict{std::move(shared), cause_of(ours, rival)};
}

std::pair<std::string, std::string> rights_review(const kube::Key& account, const std::string& ns) {
  json::object review;
  json::object& spec = base::object_at(review, "spec");
  spec["user"] = std::format("system:serviceaccount:{}:{}", account.ns, account.name);
  spec["groups"] = json::array{"system:authenticated", "system:serviceaccounts",
                               "system:serviceaccounts:" + account.ns};
  spec["resourceAttributes"] = json::object{{"group", "ray.io"},
                                            {"resource", ray::clusters.plural},
                                            {"subresource", "status"},
                                            {"verb", "update"},
                                            {"namespace", ns}};
  const std::string scope = ns.empty() ? "" : std::format("namespaces/{}/local", ns);
  return {std::format("/apis/authorization.k8s.io/v1/{}subjectaccessreviews", scope),
          base::to_text(review)};
}

}  // namespace rayway::plan::exclusion
