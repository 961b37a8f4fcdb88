#include "controller/operator.hpp"

#include "client/connection.hpp"
#include "client/leader_election.hpp"
#include "controller/cluster_controller.hpp"
#include "controller/cron_controller.hpp"
#include "controller/metrics.hpp"
#include "io/http_server.hpp"
#include "io/log.hpp"

namespace rayway::controller {
namespace {

// A backstop. The runner's concurrency sets the usual number, and passes that hang add to it.
constexpr std::size_t max_requests_in_flight = 1024;

class Operator {
 public:
  Operator(client::Api& api, const OperatorOptions& options)
      : api_(api),
        options_(options),
        election_(api, {options.lease_namespace, std::string(ray::lease_name)}),
        events_(api),
        inquirer_(api),
        clusters_(api, events_, inquirer_, options.settings, options.namespaces,
                  options.concurrency),
        jobs_(api, events_, inquirer_, clusters_, options.settings, options.namespaces,
              options.concurrency),
        services_(api, events_, inquirer_, clusters_, options.settings, options.namespaces,
                  options.concurrency),
        cron_jobs_(api, events_, options.settings, options.time_zone, options.namespaces,
                   options.concurrency) {}

  io::Task<base::Result<>> run() {
    io::TaskGroup servers;
    base::Result<> result = serve(servers, options_.health_address, "--health-probe-bind-address",
                                  &Operator::answer_probe);
    if (result) {
      result = serve(servers, options_.metrics_address, "--metrics-addr", &Operator::answer_scrape);
    }
    if (result && options_.leader_election) result = co_await act_as_leader();
    if (result && !options_.leader_election) co_await act();
    servers.cancel();
    co_await servers.join();
    co_return result;
  }

 private:
  using Handler = http::Response (Operator::*)(const http::Request&) const;

  base::Result<> serve(io::TaskGroup& servers, const std::string& address, std::string_view flag,
                       Handler handler) {
    if (address == "0") return {};
    auto listener = io::Listener::open(address);
    if (!listener) return std::unexpected(listener.error().within(flag));
    servers.spawn(io::serve_http(std::move(*listener), std::bind_front(handler, this)));
    return {};
  }

  // A standby is ready too, or a rolling update would wait for ever.
  [[nodiscard]] http::Response answer_probe(const http::Request& request) const {
    if (request.path() == "/healthz") return io::text_response(200, "ok");
    if (request.path() != "/readyz") return io::text_response(404, "try /healthz or /readyz");
    const auto waiting = acting_ ? clusters_.caches().waiting_for() : std::nullopt;
    return waiting ? io::text_response(503, *waiting) : io::text_response(200, "ok");
  }

  [[nodiscard]] http::Response answer_scrape(const http::Request& request) const {
    if (request.path() != "/metrics") return io::text_response(404, "try /metrics");
    return io::metrics_response(render_metrics(clusters_.caches(), jobs_, services_,
                                               {{"raycluster", &clusters_.runner()},
                                                {"rayjob", &jobs_.runner()},
                                                {"rayservice", &services_.runner()},
                                                {"raycronjob", &cron_jobs_.runner()}},
                                               api_, acting_));
  }

  // The caches are filled only now, so they hold everything that the last leader wrote.
  io::Task<> act() {
    acting_ = true;
    io::TaskGroup tasks;
    tasks.spawn(events_.run());
    tasks.spawn(clusters_.run());
    tasks.spawn(jobs_.run());
    tasks.spawn(cron_jobs_.run());
    tasks.spawn(services_.run());
    co_await tasks.join();
  }

  io::Task<base::Result<>> act_as_leader() {
    if (!co_await election_.acquire()) co_return base::Result<>();
    api_.set_write_guard([this] { return election_.is_leading(); });
    io::TaskGroup work;
    work.spawn(act());
    co_await election_.hold();
    work.cancel();
    co_await work.join();
    if (!co_await io::cancelled()) {
      co_return base::fail(base::ErrorKind::timeout,
                           "lost the lease; another replica may lead now");
    }
    co_await election_.release();
    co_return base::Result<>();
  }

  client::Api& api_;
  const OperatorOptions& options_;
  client::LeaderElection election_;
  EventSender events_;
  Inquirer inquirer_;
  ClusterController clusters_;
  JobController jobs_;
  ServiceController services_;
  CronController cron_jobs_;
  bool acting_ = false;
};

io::Task<base::Result<>> connect_and_run(OperatorOptions options) {
  auto connection = client::load_connection(options.kubeconfig, options.context);
  if (!connection) co_return std::unexpected(connection.error());
  if (options.lease_namespace.empty()) options.lease_namespace = connection->ns;
  auto api = client::Api::open(std::move(*connection), {.user_agent = options.user_agent,
                                                        .max_in_flight = max_requests_in_flight,
                                                        .qps = options.qps,
                                                        .burst = options.burst});
  if (!api) co_return std::unexpected(api.error());
  io::log::info("starting", {{"version", options.user_agent}, {"apiServer", api->host()}});
  Operator instance(*api, options);
  co_return co_await instance.run();
}

}  // namespace

int run_operator(OperatorOptions options) {
  return io::run_service(connect_and_run(std::move(options)));
}

}  // namespace rayway::controller
