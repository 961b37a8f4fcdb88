#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "http/message.hpp"
#include "http/url.hpp"
#include "io/task.hpp"
#include "io/tls.hpp"
#include "ray/runtime.hpp"
#include "ray/wire/gcs.hpp"

// Calls to a head. It is not trusted: replies are bounded and checked.
namespace rayway::client {

struct HeadPort {
  http::Address address;
  std::optional<io::TlsContext> tls;
  // Ray's token; none is sent if it is empty.
  std::string token;
};

// For the gRPC ports of a head with RAY_USE_TLS. Its certificate need not name its address.
base::Result<io::TlsContext> ray_tls(io::TlsOptions options, std::string host);

io::Task<base::Result<ray::Runtime>> runtime_from_gcs(HeadPort gcs, base::Instant deadline);
io::Task<base::Result<ray::Runtime>> runtime_from_dashboard(HeadPort dashboard,
                                                            base::Instant deadline);

// The same call, for those who reach the dashboard another way.
inline constexpr std::string_view runtime_path = "/api/v0/cluster_metadata";
base::Result<ray::Runtime> read_dashboard_runtime(const http::Response& response);

// For a caller that reaches the dashboard its own way.
inline constexpr std::string_view dashboard_runtime_path = "/api/v0/cluster_metadata";
base::Result<ray::Runtime> read_dashboard_runtime(const http::Response& response);

// In hexadecimal.
io::Task<base::Result<std::string>> cluster_id(HeadPort gcs, base::Instant deadline);
// Where the head's raylet tells other nodes to reach it.
io::Task<base::Result<http::Address>> head_raylet(HeadPort gcs, std::string cluster_id,
                                                  base::Instant deadline);

io::Task<base::Result<std::vector<ray::wire::Node>>> live_nodes(HeadPort gcs,
                                                                std::string cluster_id,
                                                                base::Instant deadline);
// Ray is told that the node will be gone by `end`.
io::Task<base::Result<>> drain_node(HeadPort gcs, std::string cluster_id, std::string node_id,
                                    base::Time end, base::Instant deadline);

}  // namespace rayway::client
