#include "client/ray_drain.hpp"

#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "client/ray_head.hpp"
#include "http/grpc.hpp"
#include "io/system.hpp"
#include "kube/resource.hpp"

namespace rayway::client {
namespace {

using base::JsonView;

constexpr base::Duration timeout = std::chrono::seconds(10);
constexpr std::size_t longest_silence = 200;

io::Task<base::Result<io::TlsContext>> read_tls(Api& api, kube::Key key, std::string host) {
  const auto secret =
      co_await api.send_urgently("GET", kube::secrets.path(key), "", io::now() + timeout);
  if (!secret) co_return base::invalid("Secret " + key.name + " cannot be read");
  const auto part = [&](std::string_view name) {
    return base::from_base64(JsonView(*secret)["data"][name].text()).value_or("");
  };
  co_return ray_tls(
      {.authorities = part("ca.crt"), .certificate = part("tls.crt"), .key = part("tls.key")},
      std::move(host));
}

bool runs_in(const ray::wire::Node& node, JsonView worker) {
  if (node.is_head) return false;
  return node.instance.empty() ? node.host == worker["ip"].text()
                               : node.instance == worker["pod"].text();
}

io::Task<base::Result<json::object>> drain(HeadPort gcs, json::value details) {
  const auto id = co_await cluster_id(gcs, io::now() + timeout);
  if (!id) co_return std::unexpected(id.error());
  const auto nodes = co_await live_nodes(gcs, *id, io::now() + timeout);
  if (!nodes) co_return std::unexpected(nodes.error());

  json::object drained;
  json::object told;
  for (const JsonView worker : JsonView(details)["workers"].items()) {
    drained[worker["pod"].text()] = true;
    for (const ray::wire::Node& node : *nodes) {
      if (!runs_in(node, worker)) continue;
      drained.erase(worker["pod"].text());
      const std::string hex = base::to_hex(node.id);
      if (!JsonView(details)["told"][hex].is_true()) {
        const base::Time end{base::Duration(worker["deadline"].integer().value_or(0))};
        const auto taken = co_await drain_node(gcs, *id, node.id, end, io::now() + timeout);
        // One raylet that GCS cannot reach must not keep the others from draining.
        if (!taken && taken.error().kind == base::ErrorKind::remote) continue;
        if (!taken) co_return std::unexpected(taken.error());
      }
      told[hex] = true;
    }
  }
  json::object answer;
  answer["drained"] = std::move(drained);
  answer["told"] = std::move(told);
  co_return answer;
}

}  // namespace

io::Task<ray::HeadAnswer> ask_drain(Api& api, std::string ns, ray::HeadQuestion question,
                                    std::string token) {
  json::value details = std::move(question.details);
  HeadPort gcs{.address = {question.ip, static_cast<std::uint16_t>(question.gcs_port)},
               .token = std::move(token)};
  const kube::Key secret{std::move(ns), JsonView(details)["tlsSecret"].string()};
  if (!secret.name.empty()) {
    auto tls = co_await read_tls(api, secret, question.ip);
    if (!tls) co_return ray::HeadAnswer{.silence = tls.error().message};
    gcs.tls = std::move(*tls);
  }
  auto answer = co_await drain(std::move(gcs), std::move(details));
  if (answer) co_return ray::HeadAnswer{.details = std::move(*answer)};
  co_return ray::HeadAnswer{
      .silence = base::printable(base::abbreviate(answer.error().message, longest_silence)),
      .denied = answer.error().status == std::to_underlying(http::grpc::Code::unauthenticated)};
}

}  // namespace rayway::client
