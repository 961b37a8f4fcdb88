#include "client/ray_head.hpp"

#include "base/json.hpp"
#include "io/grpc_client.hpp"
#include "io/http_client.hpp"
#include "ray/wire/gcs.hpp"

namespace rayway::client {
namespace {

namespace wire = ray::wire;

constexpr std::size_t small_reply_bytes = 64UZ * 1024;
constexpr std::size_t node_list_bytes = 16UZ * 1024 * 1024;
constexpr std::size_t longest_host = 253;

http::Headers credentials(const HeadPort& port) {
  if (port.token.empty()) return {};
  return {{"authorization", "Bearer " + port.token}};
}

io::GrpcCall gcs_call(const HeadPort& gcs, std::string_view path, std::string message) {
  return {.server = gcs.address,
          .tls = gcs.tls,
          .path = std::string(path),
          .metadata = credentials(gcs),
          .message = std::move(message),
          .reply_bytes = small_reply_bytes};
}

io::GrpcCall within_cluster(io::GrpcCall call, std::string cluster_id) {
  call.metadata.emplace_back("ray_cluster_id", std::move(cluster_id));
  return call;
}

io::GrpcCall list_nodes(const HeadPort& gcs, std::string cluster_id) {
  io::GrpcCall call = gcs_call(gcs, wire::gcs_path::all_nodes, wire::live_nodes_request());
  call.reply_bytes = node_list_bytes;
  return within_cluster(std::move(call), std::move(cluster_id));
}

base::Result<http::Address> to_address(const wire::Raylet& raylet) {
  auto address = http::parse_address(http::Address{raylet.host, raylet.port}.text());
  if (address && !raylet.host.empty() && raylet.host.size() <= longest_host) return address;
  return base::invalid("the head's raylet gives an address that is no host");
}

}  // namespace

base::Result<ray::Runtime> read_dashboard_runtime(const http::Response& response) {
  if (!response.ok()) {
    return std::unexpected(base::Error{.kind = base::ErrorKind::remote,
                                       .message = "HTTP status " + std::to_string(response.status),
                                       .status = response.status});
  }
  const json::value tree = base::parse_json(response.body).value_or(nullptr);
  const base::JsonView data = base::JsonView(tree)["data"];
  return ray::parse_runtime(data["rayVersion"].text(), data["pythonVersion"].text());
}

base::Result<io::TlsContext> ray_tls(io::TlsOptions options, std::string host) {
  options.verify_name = false;
  options.protocols = {"h2"};
  return io::TlsContext::for_client(options, std::move(host));
}

io::Task<base::Result<ray::Runtime>> runtime_from_gcs(HeadPort gcs, base::Instant deadline) {
  const auto reply = co_await io::call_grpc(
      gcs_call(gcs, wire::gcs_path::kv_get, wire::runtime_request()), deadline);
  co_return reply.and_then(wire::read_runtime);
}

io::Task<base::Result<ray::Runtime>> runtime_from_dashboard(HeadPort dashboard,
                                                            base::Instant deadline) {
  io::HttpClient server({.tls = dashboard.tls.has_value(), .address = dashboard.address},
                        dashboard.tls, std::nullopt);
  const http::Request request{.target = std::string(runtime_path),
                              .headers = credentials(dashboard)};
  const io::SendOptions options{.deadline = deadline, .body_bytes = small_reply_bytes};
  const auto response = co_await server.send(request, options);
  co_return response.and_then(read_dashboard_runtime);
}

io::Task<base::Result<std::string>> cluster_id(HeadPort gcs, base::Instant deadline) {
  const auto reply =
      co_await io::call_grpc(gcs_call(gcs, wire::gcs_path::cluster_id, ""), deadline);
  co_return reply.and_then(wire::read_cluster_id);
}

io::Task<base::Result<http::Address>> head_raylet(HeadPort gcs, std::string cluster_id,
                                                  base::Instant deadline) {
  const auto reply = co_await io::call_grpc(list_nodes(gcs, std::move(cluster_id)), deadline);
  co_return reply.and_then(wire::read_head_raylet).and_then(to_address);
}

io::Task<base::Result<std::vector<wire::Node>>> live_nodes(HeadPort gcs, std::string cluster_id,
                                                           base::Instant deadline) {
  const auto reply = co_await io::call_grpc(list_nodes(gcs, std::move(cluster_id)), deadline);
  co_return reply.and_then(wire::read_live_nodes);
}

io::Task<base::Result<>> drain_node(HeadPort gcs, std::string cluster_id, std::string node_id,
                                    base::Time end, base::Instant deadline) {
  io::GrpcCall call = gcs_call(gcs, wire::gcs_path::drain_node, wire::drain_request(node_id, end));
  const auto reply =
      co_await io::call_grpc(within_cluster(std::move(call), std::move(cluster_id)), deadline);
  co_return reply.transform([](const std::string&) {});
}

}  // namespace rayway::client
