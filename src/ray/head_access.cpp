#include "ray/head_access.hpp"

#include "base/text.hpp"
#include "kube/injection.hpp"
#include "kube/syntax.hpp"
#include "ray/caller.hpp"
#include "ray/certificates.hpp"
#include "ray/token_auth.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;
using Kind = TokenSource::Kind;

// Of two variables with one name the later wins.
JsonView find_variable(JsonView container, std::string_view name) {
  JsonView found;
  for (const JsonView variable : container["env"].items()) {
    if (variable["name"].text() == name) found = variable;
  }
  return found;
}

// Nothing if kubelet works the value out.
std::optional<std::string_view> literal_of(JsonView variable) {
  const std::string_view value = variable["value"].text();
  if (!variable.present() || variable["valueFrom"].present() || value.contains("$(")) return {};
  return value;
}

bool is_unset(JsonView variable) { return !variable.present() || literal_of(variable) == ""; }

bool is_on(std::string_view value) {
  return value == "1" || base::equals_ignoring_case(value, "true");
}

// The name goes into a request's path and into a Role.
TokenSource in_secret(Kind kind, std::string_view name, std::string_view key) {
  if (!kube::is_dns_subdomain(name) || key.empty()) return {.kind = Kind::unknown};
  return {.kind = kind, .secret = std::string(name), .key = std::string(key)};
}

TokenSource from_variable(JsonView variable) {
  if (const auto value = literal_of(variable)) {
    return {.kind = Kind::literal, .literal = std::string(*value)};
  }
  const JsonView reference = variable["valueFrom"]["secretKeyRef"];
  return in_secret(Kind::secret_variable, reference["name"].text(), reference["key"].text());
}

TokenSource from_file(JsonView pod_spec, std::string_view path) {
  JsonView innermost;
  std::size_t depth = 0;
  for (const JsonView mount : kube::first_container(pod_spec)["volumeMounts"].items()) {
    std::string_view at = mount["mountPath"].text();
    if (at.ends_with('/')) at.remove_suffix(1);
    const bool holds = path.starts_with(at) && (path == at || path[at.size()] == '/');
    if (!holds || at.size() < depth) continue;
    innermost = mount;
    depth = at.size();
  }
  const std::string within = innermost["subPath"].string().append(path.substr(depth));
  const std::string_view file = base::trim(within, "/");
  const JsonView volume = pod_spec["volumes"].find("name", innermost["name"].text())["secret"];
  const JsonView items = volume["items"];
  return in_secret(Kind::secret_file, volume["secretName"].text(),
                   items.items().empty() ? file : items.find("path", file)["key"].text());
}

// In Ray's order. Without a mode, a token that the pod is given is taken to be in use, as it is
// from Ray 2.61 on.
TokenSource find_token(JsonView pod_spec, std::string_view cluster) {
  const JsonView ray = kube::first_container(pod_spec);
  const std::string mode =
      base::to_lower(literal_of(find_variable(ray, mode_variable)).value_or(""));
  if (!mode.empty() && mode != "token") return {};
  if (const JsonView token = find_variable(ray, token_variable); !is_unset(token)) {
    return from_variable(token);
  }
  if (const JsonView path = find_variable(ray, token_path_variable); !is_unset(path)) {
    return from_file(pod_spec, literal_of(path).value_or(""));
  }
  if (!cluster.empty() && is_on(literal_of(find_variable(ray, delegation_variable)).value_or(""))) {
    return in_secret(Kind::secret_variable, caller_name(cluster), caller_token_key);
  }
  return {.kind = mode.empty() ? Kind::none : Kind::unknown};
}

}  // namespace

HeadAccess HeadAccess::of_pod(JsonView pod) {
  return read(pod["spec"], pod["metadata"]["labels"][label::cluster].text());
}

HeadAccess HeadAccess::read(JsonView pod_spec, std::string_view cluster) {
  HeadAccess access{.token = find_token(pod_spec, cluster)};
  if (const auto tls = literal_of(find_variable(kube::first_container(pod_spec), "RAY_USE_TLS"))) {
    access.tls = is_on(*tls);
  }
  const JsonView secret = pod_spec["volumes"].find("name", tls_volume_name)["secret"]["secretName"];
  if (access.tls == true && secret.text() == tls_secret_name(cluster, NodeType::head)) {
    access.tls_secret = secret.text();
  }
  return access;
}

HeadAccess HeadAccess::expect(const Cluster& cluster, const ClusterSpec& spec) {
  const Group& head = spec.head();
  json::object pod_spec{{"volumes", head.pod_spec()["volumes"].items()}};
  json::object container{{"env", head.ray_container()["env"].items()},
                         {"volumeMounts", head.ray_container()["volumeMounts"].items()}};
  add_auth(pod_spec, container, cluster, spec);
  base::array_at(pod_spec, "containers").emplace_back(std::move(container));
  HeadAccess access = read(json::value(std::move(pod_spec)), cluster.meta.key.name);
  if (uses_mutual_tls(spec)) {
    access.tls = true;
    access.tls_secret = tls_secret_name(cluster.meta.key.name, NodeType::head);
  }
  return access;
}

std::string gateway_tls_secret(const Cluster& cluster) {
  const auto found = cluster.annotations.find(annotation::gateway_tls_secret);
  const bool named = found != cluster.annotations.end() && kube::is_dns_subdomain(found->second);
  return named ? found->second : "";
}

}  // namespace rayway::ray
