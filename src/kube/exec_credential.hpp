#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/time.hpp"
#include "kube/kubeconfig.hpp"

namespace rayway::kube {

inline constexpr std::string_view exec_info_variable = "KUBERNETES_EXEC_INFO";

// A token, a client certificate with its key (both PEM), or all three.
struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  // Without one, the credential is good until the server answers 401.
  std::optional<base::Time> expires;

  bool operator==(const ExecCredential&) const = default;
};

// The value of KUBERNETES_EXEC_INFO. `ca` is the PEM that `connection.ca` holds or names, and
// `interactive` says whether the plugin is given a terminal as its standard input.
std::string exec_info(const ExecPlugin& plugin, const Connection& connection, std::string_view ca,
                      bool interactive);

// Reads what the plugin printed. Errors never quote it.
base::Result<ExecCredential> parse_exec_credential(const ExecPlugin& plugin,
                                                   std::string_view output);

}  // namespace rayway::kube
