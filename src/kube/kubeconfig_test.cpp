#include "kube/kubeconfig.hpp"

#include <gmock/gmock.h>

#include <format>

namespace rayway::kube {
namespace {

using testing::HasSubstr;

base::Result<Connection> resolve(std::string_view user,
                                 std::string_view cluster = "server: 'https://api:6443/'") {
  const std::string text = std::format(R"(
current-context: x
contexts: [{{name: x, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{{}}}}}]
users: [{{name: u, user: {{{}}}}}, {{name: unused, user: {{auth-provider: {{}}}}}}]
)",
                                       cluster, user);
  return resolve_context(parse_kubeconfig(text, "/kube/config").value(), "");
}

template <class T>
std::string error_of(const base::Result<T>& result) {
  return result ? "no error" : result.error().message;
}

TEST(Kubeconfig, ReadsAServerAndItsCredentials) {
  const Connection expected{.server = "https://api/prefix",
                            .ca = {.data = "ca"},
                            .tls_server_name = "name",
                            .proxy_url = "http://proxy:3128",
                            .client_certificate = {.file = "/kube/../pki/me.crt"},
                            .client_key = {.file = "/me.key"},
                            .token = "t",
                            .token_file = "/kube/token"};
  EXPECT_EQ(resolve("client-certificate: ../pki/me.crt, client-key: /me.key, token: t, "
                    "tokenFile: token",
                    "server: 'https://api/prefix/', certificate-authority-data: Y2E=, "
                    "tls-server-name: name, proxy-url: 'http://proxy:3128'"),
            expected);
}

TEST(Kubeconfig, SendsNoCredentialsInCleartext) {
  EXPECT_EQ(resolve("token: t", "server: 'http://api'"), Connection{.server = "http://api"});
}

TEST(Kubeconfig, TurnsImpersonationIntoHeaders) {
  EXPECT_THAT(resolve("as: a, as-uid: i, as-groups: [g, h], as-user-extra: {x.io/team: [t]}")
                  .value()
                  .impersonation,
              testing::ElementsAre(
                  testing::Pair("Impersonate-User", "a"), testing::Pair("Impersonate-Uid", "i"),
                  testing::Pair("Impersonate-Group", "g"), testing::Pair("Impersonate-Group", "h"),
                  testing::Pair("Impersonate-Extra-x.io%2Fteam", "t")));
}

TEST(Kubeconfig, ReadsAnExecPlugin) {
  const ExecPlugin expected{.api_version = "client.authentication.k8s.io/v1",
                            .command = "/kube/bin/login",
                            .args = {"get"},
                            .env = {{"A", "b"}},
                            .install_hint = "hint",
                            .interactive_mode = InteractiveMode::never,
                            .provide_cluster_info = true,
                            .cluster_config = json::object{{"audience", "x"}}};
  const auto connection = resolve(
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/login, args: [get], "
      "env: [{name: A, value: b}], installHint: hint, interactiveMode: Never, "
      "provideClusterInfo: true}",
      "server: 'https://api', "
      "extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: x}}]");
  EXPECT_EQ(connection.value().exec, expected);
}

TEST(Kubeconfig, APluginOnPathStaysThereAndYieldsToAToken) {
  const std::string exec =
      "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: login, env: null}";
  EXPECT_EQ(
      resolve(exec).value().exec,
      (ExecPlugin{.api_version = "client.authentication.k8s.io/v1beta1", .command = "login"}));
  EXPECT_EQ(resolve(exec + ", token: t").value().exec, std::nullopt);
}

TEST(Kubeconfig, TheFirstFileWinsAndEachKeepsItsFolder) {
  const auto first = parse_kubeconfig("users: [{name: u, user: {tokenFile: t}}]", "/one/config");
  const auto second = parse_kubeconfig(R"(
current-context: x
contexts:
- {name: x, context: {cluster: c, user: u, namespace: team}}
- {name: anonymous, context: {cluster: c}}
clusters: [{name: c, cluster: {server: 'https://api', certificate-authority: ca}}]
users: [{name: u, user: {token: lost}}]
)",
                                       "two/config");
  const Kubeconfig merged =
      merge_kubeconfigs({parse_kubeconfig("", "empty").value(), first.value(), second.value(),
                         parse_kubeconfig("current-context: lost", "last").value()});
  EXPECT_EQ(resolve_context(merged, ""), (Connection{.server = "https://api",
                                                     .ca = {.file = "two/ca"},
                                                     .ns = "team",
                                                     .token_file = "/one/t"}));
  EXPECT_EQ(resolve_context(merged, "anonymous"),
            (Connection{.server = "https://api", .ca = {.file = "two/ca"}}));
  EXPECT_EQ(error_of(resolve_context(merged, "other")),
            "the kubeconfig has no context \"other\"; it has: anonymous, x");
  EXPECT_THAT(error_of(resolve_context(first.value(), "")), HasSubstr("--context"));
}

using Cases = std::vector<std::pair<std::string_view, std::string_view>>;

TEST(Kubeconfig, FaultsNameTheUserButNoSecret) {
  const Cases cases{
      {"auth-provider: {name: oidc, config: {id-token: secret}}", "use the provider's exec plugin"},
      {"username: a, password: secret", "no passwords"},
      {"token: [secret]", "token must be a string"},
      {R"(token: "secret\n")", "line break"},
      {"client-key-data: secret!", "client-key-data is not base64"},
      {"client-key-data: secretAA", "must be set together"},
      {"client-key-data: secretAA, client-key: k", "keep one"},
      {"as-groups: [g]", "need a user name"},
      {"as: a, as-groups: g", "as-groups must be a list"},
      {R"(as: "a\r\nb")", "control character"},
      {"exec: {apiVersion: client.authentication.k8s.io/v1alpha1}", "exec.apiVersion must be"},
      {"exec: {apiVersion: client.authentication.k8s.io/v1}", "exec.command is missing"},
      {"exec: {apiVersion: client.authentication.k8s.io/v1, command: c}", "exec.interactiveMode"},
  };
  for (const auto& [user, cause] : cases) {
    EXPECT_THAT(error_of(resolve(user)),
                testing::AllOf(testing::StartsWith("user \"u\" in /kube/config: "),
                               HasSubstr(cause), testing::Not(HasSubstr("secret"))));
  }
}

TEST(Kubeconfig, RefusesAFaultyCluster) {
  const Cases cases{
      {"server: 'api:6443'", "server must be a URL"},
      {"server: 'https://'", "server must be a URL"},
      {"server: 'https://api', insecure-skip-tls-verify: 'true'", "must be true or false"},
      {"server: 'https://api', insecure-skip-tls-verify: true, certificate-authority: ca",
       "keep one"},
  };
  for (const auto& [cluster, cause] : cases) {
    EXPECT_THAT(error_of(resolve("", cluster)), HasSubstr(cause));
  }
}

TEST(Kubeconfig, RefusesAFaultyFile) {
  const Cases cases{
      {"a: b: c", "file: line 1, column 5"},
      {"kind: Pod", "file: not a kubeconfig"},
      {"users: {}", "file: users must be a list"},
      {"clusters: [{}]", "file: each cluster needs a name"},
      {"contexts: [{name: a}, {name: a}]", "file: context \"a\" appears twice"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(error_of(parse_kubeconfig(text, "file")), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace rayway::kube
