#include "ray/token_auth.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "kube/container.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view token_key = "auth_token";
constexpr std::string_view mode_variable = "RAY_AUTH_MODE";
constexpr std::string_view token_variable = "RAY_AUTH_TOKEN";

enum class Auth : std::uint8_t { token, disabled, left_to_user };

// Only Ray's own images are known to be tagged with Ray's version.
std::optional<Version> image_version(std::string_view image) {
  for (const std::string_view name : {"/ray:", "/ray-ml:", "/ray-llm:"}) {
    if (const auto at = image.find(name); at != std::string_view::npos) {
      return Version::parse(image.substr(at + name.size()));
    }
  }
  return std::nullopt;
}

// Such a Ray refuses to start unless it is given a token or told to do without.
bool ray_expects_token(const ClusterSpec& spec) {
  return std::max(spec.ray_version(), image_version(spec.head().ray_container()["image"].text())) >=
         first_with_token_by_default;
}

Auth choose_auth(const ClusterSpec& spec) {
  if (spec["authOptions"].present()) return asks_for_token(spec) ? Auth::token : Auth::disabled;
  const JsonView head = spec.head().ray_container();
  if (std::ranges::any_of(head["env"].items(), [](JsonView variable) {
        return variable["name"].text().starts_with("RAY_AUTH_");
      })) {
    return Auth::left_to_user;
  }
  if (ray_expects_token(spec)) return Auth::token;
  // `env` would override a mode that comes in through `envFrom`.
  return head["envFrom"].items().empty() ? Auth::disabled : Auth::left_to_user;
}

}  // namespace

bool asks_for_token(const ClusterSpec& spec) {
  const JsonView options = spec["authOptions"];
  return options.present() && options["mode"].text() != "disabled";
}

bool needs_token_secret(const ClusterSpec& spec) {
  return choose_auth(spec) == Auth::token && spec["authOptions"]["secretName"].text().empty();
}

json::object build_token_secret(const Cluster& cluster) {
  return new_child(cluster, kube::secrets, short_name(cluster.meta.key.name),
                   common_labels(cluster));
}

json::object with_token(json::object secret, std::string_view random_bytes) {
  base::object_at(secret, "stringData")[token_key] = base::to_base64(random_bytes);
  return secret;
}

void add_auth_env(json::object& container, const Cluster& cluster, const ClusterSpec& spec) {
  const Auth auth = choose_auth(spec);
  if (auth == Auth::left_to_user) return;
  kube::default_env(container, mode_variable, auth == Auth::token ? "token" : "disabled");
  if (auth == Auth::disabled || kube::has_env(container, token_variable)) return;
  const std::string secret = needs_token_secret(spec) ? short_name(cluster.meta.key.name)
                                                      : spec["authOptions"]["secretName"].string();
  base::array_at(container, "env")
      .push_back(
          json::object{{"name", token_variable},
                       {"valueFrom", {{"secretKeyRef", {{"name", secret}, {"key", token_key}}}}}});
}

}  // namespace rayway::ray
