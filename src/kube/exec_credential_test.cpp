#include "kube/exec_credential.hpp"

#include <gmock/gmock.h>

namespace rayway::kube {
namespace {

ExecPlugin login() {
  return {.api_version = "client.authentication.k8s.io/v1", .command = "login"};
}

std::string reply(const std::string& status) {
  return R"({"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","status":{)" +
         status + "}}";
}

TEST(ExecCredential, DescribesTheClusterOnlyWhenAsked) {
  const Connection connection{.server = "https://api", .tls_server_name = "name"};
  ExecPlugin plugin = login();
  EXPECT_EQ(exec_info(plugin, connection, "ca", false),
            R"({"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1",)"
            R"("spec":{"interactive":false}})");

  plugin.api_version = "client.authentication.k8s.io/v1beta1";
  plugin.provide_cluster_info = true;
  plugin.cluster_config = json::object{{"audience", "x"}};
  EXPECT_EQ(exec_info(plugin, connection, "ca", true),
            R"({"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1",)"
            R"("spec":{"interactive":true,"cluster":{"server":"https://api",)"
            R"("config":{"audience":"x"},"tls-server-name":"name",)"
            R"("certificate-authority-data":"Y2E="}}})");
}

TEST(ExecCredential, ReadsATokenOrACertificate) {
  EXPECT_EQ(parse_exec_credential(
                login(), reply(R"("token":"t","expirationTimestamp":"1970-01-01T00:00:01Z")")),
            (ExecCredential{.token = "t", .expires = base::Time(std::chrono::seconds(1))}));
  EXPECT_EQ(
      parse_exec_credential(login(), reply(R"("clientCertificateData":"c","clientKeyData":"k")")),
      (ExecCredential{.certificate = "c", .key = "k"}));
}

TEST(ExecCredential, FaultsNameThePluginButNoSecret) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no ExecCredential"},
      {"secret", "no ExecCredential"},
      {R"({"token": "secret)", "not JSON"},
      {R"({"kind":"ExecCredential","apiVersion":"secret"})", "correct exec.apiVersion"},
      {reply(""), "neither a token nor a certificate"},
      {reply(R"("clientKeyData":"secret")"), "only one of"},
      {reply(R"("token":"secret\n")"), "control character"},
      {reply(R"("token":"secret","expirationTimestamp":"soon")"), "RFC 3339"},
  };
  for (const auto& [output, cause] : cases) {
    const auto credential = parse_exec_credential(login(), output);
    ASSERT_FALSE(credential) << output;
    EXPECT_THAT(
        credential.error().message,
        testing::AllOf(testing::StartsWith("credential plugin login: "), testing::HasSubstr(cause),
                       testing::Not(testing::HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace rayway::kube
