#include <sys/resource.h>
#include <unistd.h>

#include "client/connection.hpp"
#include "gateway/claimant.hpp"
#include "gateway/directory.hpp"
#include "gateway/files.hpp"
#include "gateway/options.hpp"
#include "gateway/server.hpp"
#include "io/file_limit.hpp"
#include "io/http_server.hpp"
#include "io/log.hpp"
#include "io/system.hpp"

namespace rayway::gateway {
namespace {

using namespace std::chrono_literals;
using base::MetricType;

constexpr std::size_t lobby_size = 64UZ * 1024 * 1024;

base::Duration from_seconds(double seconds) {
  return std::chrono::round<base::Duration>(std::chrono::duration<double>(seconds));
}

// A quarter of the descriptors is left for the connections to heads.
std::size_t connections_allowed(std::size_t wanted) {
  return std::min(wanted, io::raise_file_limit() / 4 * 3);
}

class Gateway {
 public:
  Gateway(const Options& options, std::string session_key, std::optional<client::Api> api)
      : options_(options),
        api_(std::move(api)),
        reviewer_(api_ ? std::make_unique<Reviewer>(*api_) : nullptr),
        directory_(api_ ? std::make_unique<Directory>(*api_, options.namespaces, routes_)
                        : nullptr),
        context_{.settings = {.domain = options.domain,
                              .requires_tls =
                                  !options.tls_certificate.empty() && !options.allow_cleartext,
                              .reviews_tokens = api_.has_value(),
                              .session_key = std::move(session_key)},
                 .ping_interval = from_seconds(options.ping_seconds),
                 .hold_timeout = from_seconds(options.hold_seconds),
                 .budget = budget_,
                 .lobby = lobby_,
                 .routes = routes_,
                 .pool = pool_,
                 .visits = visits_,
                 .heads = heads_,
                 .dial_backs = dial_backs_,
                 .reviewer = reviewer_.get(),
                 .telemetry = telemetry_,
                 .tasks = request_tasks_,
                 .dice = std::mt19937_64(io::random_number())} {}

  io::Task<base::Result<>> run() {
    if (auto loaded = files_.load(); !loaded) co_return loaded;
    auto listener = io::Listener::open(options_.listen);
    if (!listener) co_return std::unexpected(listener.error().within("--listen"));
    if (options_.metrics_address != "0") {
      auto probes = io::Listener::open(options_.metrics_address);
      if (!probes) co_return std::unexpected(probes.error().within("--metrics-addr"));
      services_.spawn(io::serve_http(std::move(*probes), std::bind_front(&Gateway::probe, this)));
    }
    io::log::info("listening", {{"port", listener->port()}, {"version", options_.user_agent}});
    if (directory_) {
      services_.spawn(directory_->run());
      services_.spawn(claimant_.emplace(*api_, options_.drain_lease, *directory_, context_).run());
    }
    if (reviewer_) services_.spawn(reviewer_->run());
    services_.spawn(heads_.run());
    services_.spawn(files_.follow());
    services_.spawn(flush_access_log());
    acceptor_.spawn(accept(std::move(*listener)));
    co_await io::sleep_until(base::Instant::max());
    co_await io::shield(stop());
    co_return base::Result<>();
  }

 private:
  // Callers wait in the listener's queue until every route is known, or they would be refused.
  io::Task<> accept(io::Listener listener) {
    while (directory_ && directory_->waiting_for()) {
      if (!co_await io::sleep(10ms)) co_return;
    }
    co_await files_.ask_heads();
    accepting_ = true;
    co_await server_.accept(std::move(listener));
  }

  io::Task<> stop() {
    stopping_ = true;
    io::log::info("draining", {{"connections", server_.connections()}});
    co_await io::sleep(from_seconds(options_.drain_delay_seconds));
    // A caller that is told to go elsewhere must not find this port still open.
    acceptor_.cancel();
    co_await acceptor_.join();
    co_await server_.drain(io::now() + from_seconds(options_.drain_seconds));
    for (io::TaskGroup* tasks : {&request_tasks_, &head_connections_, &services_}) {
      tasks->cancel();
      co_await tasks->join();
    }
    access_log_.flush();
  }

  io::Task<> flush_access_log() {
    while (co_await io::sleep(200ms)) access_log_.flush();
  }

  void on_route_change(const route::Route* old, const route::Route* now) {
    const ray::Target object = (now != nullptr ? now : old)->object();
    pool_.on_route_change(object, now);
    if (now == nullptr && object.role == ray::Role::cluster) heads_.forget(object.key);
  }

  [[nodiscard]] http::Response probe(const http::Request& request) const {
    if (request.path() == "/metrics") return io::metrics_response(metrics());
    if (request.path() == "/healthz") return io::text_response(200, "ok");
    if (request.path() != "/readyz")
      return io::text_response(404, "try /healthz, /readyz or /metrics");
    if (stopping_) return io::text_response(503, "draining");
    if (accepting_) return io::text_response(200, "ok");
    return io::text_response(
        503, directory_ ? directory_->waiting_for().value_or("starting") : "starting");
  }

  [[nodiscard]] std::string metrics() const {
    base::MetricsWriter out;
    telemetry_.write(out);
    const auto single = [&](std::string_view name, MetricType type, std::uint64_t value,
                            std::string_view help) {
      out.family(name, type, help);
      out.sample({}, static_cast<double>(value));
    };
    single("rayway_gateway_connections", MetricType::gauge, server_.connections(),
           "Callers' connections, tunnels included.");
    single("rayway_gateway_tunnels", MetricType::gauge, server_.tunnels(), "Open tunnels.");
    single("rayway_gateway_head_connections", MetricType::gauge, head_connections_.size(),
           "Connections to heads.");
    single("rayway_gateway_shed_connections_total", MetricType::counter, server_.turned_away(),
           "Connections closed because of --max-connections.");
    single("rayway_gateway_buffered_bytes", MetricType::gauge, budget_.used(),
           "Body bytes that wait for their reader.");
    single("rayway_gateway_shed_requests_total", MetricType::counter,
           budget_.evictions() + lobby_.evictions(),
           "Requests ended because of --buffer-limit, or of too many without access.");
    static constexpr std::array states{"starting", "serving", "suspended", "unusable", "asleep"};
    std::array<double, states.size()> counts{};
    for (const auto& [cluster, route] : routes_.table().clusters()) {
      ++counts.at(route->asleep ? states.size() - 1 : std::to_underlying(route->state));
    }
    out.family("rayway_gateway_routes", MetricType::gauge, "Clusters, by state.");
    for (std::size_t i = 0; i < states.size(); ++i)
      out.sample({{"state", states.at(i)}}, counts.at(i));
    return out.text();
  }

  const Options& options_;
  std::optional<client::Api> api_;
  io::TaskGroup acceptor_;
  io::TaskGroup services_;
  io::TaskGroup head_connections_;
  io::TaskGroup request_tasks_;
  io::LineWriter access_log_{STDOUT_FILENO};
  Telemetry telemetry_{options_.access_log ? &access_log_ : nullptr};
  BufferBudget budget_{options_.buffer_mebibytes * 1024 * 1024};
  BufferBudget lobby_{lobby_size};
  Pool pool_{head_connections_, budget_};
  Visits visits_;
  Heads heads_;
  DialBacks dial_backs_;
  Routes routes_{std::bind_front(&Gateway::on_route_change, this)};
  Files files_{options_, routes_};
  std::unique_ptr<Reviewer> reviewer_;
  std::unique_ptr<Directory> directory_;
  std::optional<Claimant> claimant_;
  Context context_;
  Server server_{context_, files_.tls(), connections_allowed(options_.max_connections)};
  bool accepting_ = false;
  bool stopping_ = false;
};

io::Task<base::Result<>> connect_and_run(const Options& options) {
  auto session_key = read_session_key(options);
  if (!session_key) co_return std::unexpected(session_key.error());
  std::optional<client::Api> api;
  if (options.clusters.empty()) {
    auto opened =
        client::load_connection(options.kubeconfig, options.context)
            .and_then([&](kube::Connection connection) {
              return client::Api::open(std::move(connection),
                                       {.user_agent = options.user_agent, .max_in_flight = 64});
            });
    if (!opened)
      co_return std::unexpected(
          opened.error().within("no --cluster was given, and Kubernetes is out of reach"));
    api.emplace(std::move(*opened));
  }
  Gateway gateway(options, std::move(*session_key), std::move(api));
  co_return co_await gateway.run();
}

}  // namespace

int run_gateway(const Options& options) { return io::run_service(connect_and_run(options)); }

}  // namespace rayway::gateway
