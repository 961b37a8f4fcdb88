#include "ray/token_auth.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "kube/container.hpp"
#include "ray/image.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

enum class Auth : std::uint8_t {
  token,
  // A token that whatever comes in through `envFrom` overrides.
  fallback_token,
  // Each pod shows its ServiceAccount's token, which Kubernetes reviews.
  delegated,
  disabled,
  left_alone,
};

// Such a Ray refuses to start unless it is given a token or told to do without.
bool ray_expects_token(const ClusterSpec& spec) {
  const Image image = Image::read(spec.head().ray_container()["image"].text());
  return image.floats || std::max(spec.ray_version(), image.version) >= first_with_token_by_default;
}

// Only the spec may turn authentication off: the image may have turned it on.
Auth choose_auth(const ClusterSpec& spec) {
  if (asks_for_token(spec) && delegates_auth(spec)) return Auth::delegated;
  if (spec["authOptions"].present()) return asks_for_token(spec) ? Auth::token : Auth::disabled;
  const JsonView head = spec.head().ray_container();
  const auto is_auth = [](JsonView env) { return env["name"].text().starts_with("RAY_AUTH_"); };
  if (!ray_expects_token(spec) || std::ranges::any_of(head["env"].items(), is_auth)) {
    return Auth::left_alone;
  }
  return head["envFrom"].items().empty() ? Auth::token : Auth::fallback_token;
}

void add_token_variable(json::object& container, std::string_view secret) {
  if (kube::has_env(container, token_variable)) return;
  kube::append_env_from_secret(container, token_variable, secret, token_key);
}

// Ray prefers RAY_AUTH_TOKEN to this file.
void add_token_file(json::object& pod_spec, json::object& container, std::string_view secret) {
  const std::string folder = "/var/run/secrets/rayway.dev";
  kube::default_mount(pod_spec, container, folder,
                      {{"name", "rayway-token"}, {"secret", {{"secretName", secret}}}});
  kube::default_env(container, token_path_variable, (folder + "/").append(token_key));
}

// Ray looks for it at this path.
void add_account_token(json::object& pod_spec, json::object& container) {
  json::object source;
  base::object_at(source, "serviceAccountToken")["path"] = "token";
  json::object volume{{"name", "ray-token"}};
  base::array_at(base::object_at(volume, "projected"), "sources").push_back(std::move(source));
  kube::default_mount(pod_spec, container, "/var/run/secrets/ray.io/serviceaccount",
                      std::move(volume));
}

}  // namespace

bool asks_for_token(const ClusterSpec& spec) {
  const JsonView options = spec["authOptions"];
  return options.present() && options["mode"].text() != "disabled";
}

bool delegates_auth(const ClusterSpec& spec) {
  return spec["authOptions"]["enableK8sTokenAuth"].is_true();
}

bool needs_token_secret(const ClusterSpec& spec) {
  const Auth auth = choose_auth(spec);
  return (auth == Auth::token || auth == Auth::fallback_token) &&
         spec["authOptions"]["secretName"].text().empty();
}

json::object build_token_secret(const Cluster& cluster) {
  return new_child(cluster, kube::secrets, short_name(cluster.meta.key.name),
                   common_labels(cluster));
}

json::object with_token(json::object secret, std::string_view random_bytes) {
  base::object_at(secret, "stringData")[token_key] = base::to_base64(random_bytes);
  return secret;
}

void add_auth(json::object& pod_spec, json::object& container, const Cluster& cluster,
              const ClusterSpec& spec) {
  const Auth auth = choose_auth(spec);
  const std::string secret = needs_token_secret(spec) ? short_name(cluster.meta.key.name)
                                                      : spec["authOptions"]["secretName"].string();
  if (auth == Auth::disabled) kube::default_env(container, mode_variable, "disabled");
  if (auth == Auth::fallback_token) add_token_file(pod_spec, container, secret);
  if (auth == Auth::token) {
    kube::default_env(container, mode_variable, "token");
    add_token_variable(container, secret);
  }
  if (auth == Auth::delegated) {
    kube::default_env(container, mode_variable, "token");
    kube::default_env(container, delegation_variable, "true");
    add_account_token(pod_spec, container);
  }
}

}  // namespace rayway::ray
