#include "ray/caller.hpp"

#include "kube/container.hpp"
#include "ray/token_auth.hpp"

namespace rayway::ray {
namespace {

json::object new_part(const Cluster& cluster, const kube::Resource& kind) {
  return new_child(cluster, kind, caller_name(cluster.meta.key.name), common_labels(cluster));
}

}  // namespace

std::string caller_name(std::string_view cluster) {
  return std::string(cluster).append("-rayway-caller");
}

json::object build_caller_account(const Cluster& cluster) {
  return new_part(cluster, kube::service_accounts);
}

json::object build_caller_role(const Cluster& cluster) {
  json::object role = new_part(cluster, kube::roles);
  base::array_at(role, "rules")
      .push_back(json::object{{"apiGroups", json::array(1, "ray.io")},
                              {"resources", json::array(1, json::value(clusters.plural))},
                              {"resourceNames", json::array(1, json::value(cluster.meta.key.name))},
                              {"verbs", json::array(1, "ray:write")}});
  return role;
}

json::object build_caller_binding(const Cluster& cluster) {
  const std::string name = caller_name(cluster.meta.key.name);
  json::object binding = new_part(cluster, kube::role_bindings);
  base::array_at(binding, "subjects")
      .push_back(json::object{{"kind", kube::service_accounts.kind},
                              {"name", name},
                              {"namespace", cluster.meta.key.ns}});
  binding["roleRef"] = {
      {"apiGroup", "rbac.authorization.k8s.io"}, {"kind", kube::roles.kind}, {"name", name}};
  return binding;
}

json::object build_caller_secret(const Cluster& cluster) {
  json::object secret = new_part(cluster, kube::secrets);
  json::object& annotations = base::object_at(base::object_at(secret, "metadata"), "annotations");
  annotations["kubernetes.io/service-account.name"] = caller_name(cluster.meta.key.name);
  secret["type"] = "kubernetes.io/service-account-token";
  secret["data"] = json::object();
  return secret;
}

void lend_token(json::object& container, const TokenSource& source) {
  if (kube::has_env(container, token_variable) || kube::has_env(container, token_path_variable) ||
      source.kind == TokenSource::Kind::none || source.kind == TokenSource::Kind::unknown) {
    return;
  }
  kube::default_env(container, mode_variable, "token");
  if (source.secret.empty()) return kube::append_env(container, token_variable, source.literal);
  kube::append_env_from_secret(container, token_variable, source.secret, source.key);
}

}  // namespace rayway::ray
