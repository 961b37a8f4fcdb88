#include "controller/operator.hpp"

#include "client/connection.hpp"
#include "client/leader_election.hpp"
#include "controller/cluster_controller.hpp"
#include "controller/cron_controller.hpp"
#include "controller/lookout.hpp"
#include "controller/metrics.hpp"
#include "io/http_server.hpp"
#include "io/log.hpp"

namespace rayway::controller {
namespace {

// A backstop. The runner's concurrency sets the usual number, and passes that hang add to it.
constexpr std::size_t max_requests_in_flight = 1024;

// What acts, for one term. Its caches are filled only then, so they hold everything that another
// operator has written.
struct Controllers {
  Controllers(client::Api& api, const OperatorOptions& options)
      : events(api),
        inquirer(api),
        clusters(api, events, inquirer, options.settings, options.namespaces, options.concurrency),
        jobs(api, events, inquirer, clusters, options.settings, options.namespaces,
             options.concurrency),
        services(api, events, inquirer, clusters, options.settings, options.namespaces,
                 options.concurrency),
        cron_jobs(api, events, options.settings, options.time_zone, options.namespaces,
                  options.concurrency) {}

  io::Task<> run() {
    acting = true;
    io::TaskGroup tasks;
    tasks.spawn(events.run());
    tasks.spawn(clusters.run());
    tasks.spawn(jobs.run());
    tasks.spawn(cron_jobs.run());
    tasks.spawn(services.run());
    co_await tasks.join();
  }

  EventSender events;
  Inquirer inquirer;
  ClusterController clusters;
  JobController jobs;
  ServiceController services;
  CronController cron_jobs;
  bool acting = false;
};

class Operator {
 public:
  Operator(client::Api& api, const OperatorOptions& options)
      : api_(api),
        options_(options),
        election_(api, {options.lease_namespace, std::string(ray::lease_name)}),
        lookout_(api, {options.namespaces, options.leader_election ? options.lease_namespace : ""},
                 options.ignored_rivals),
        controllers_(std::in_place, api, options) {}

  io::Task<base::Result<>> run() {
    io::TaskGroup servers;
    base::Result<> result = serve(servers, options_.health_address, "--health-probe-bind-address",
                                  &Operator::answer_probe);
    if (result) {
      result = serve(servers, options_.metrics_address, "--metrics-addr", &Operator::answer_scrape);
    }
    if (result) {
      servers.spawn(lookout_.run());
      result = co_await serve_terms();
    }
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
    auto waiting = lookout_.objection() ? lookout_.objection() : lookout_.waiting_for();
    if (!waiting && controllers_->acting) waiting = controllers_->clusters.caches().waiting_for();
    return waiting ? io::text_response(503, *waiting) : io::text_response(200, "ok");
  }

  [[nodiscard]] http::Response answer_scrape(const http::Request& request) const {
    if (request.path() != "/metrics") return io::text_response(404, "try /metrics");
    const Controllers& all = *controllers_;
    return io::metrics_response(
        render_metrics(all.clusters.caches(), all.jobs, all.services,
                       {{"raycluster", &all.clusters.runner()},
                        {"rayjob", &all.jobs.runner()},
                        {"rayservice", &all.services.runner()},
                        {"raycronjob", &all.cron_jobs.runner()}},
                       api_,
                       {.leading = all.acting,
                        .blocked = lookout_.objection() || !lookout_.contested().empty(),
                        .per_object = options_.object_metrics}));
  }

  // A term lasts until a KubeRay appears that contests every namespace.
  io::Task<base::Result<>> serve_terms() {
    api_.set_write_guard([this] {
      return !lookout_.objection() && (!options_.leader_election || election_.is_leading());
    });
    base::Result<> result;
    while (result) {
      if (!co_await lookout_.until_clear()) break;
      Controllers& all = *controllers_;
      for (Runner* runner : {&all.clusters.runner(), &all.jobs.runner(), &all.services.runner(),
                             &all.cron_jobs.runner()}) {
        runner->hold_back(
            [this](const std::string& ns) { return lookout_.contested().contains(ns); });
      }
      io::TaskGroup term;
      term.spawn(act(term, result));
      term.spawn(end_at_objection(term));
      co_await term.join();
      controllers_.emplace(api_, options_);
    }
    co_return result;
  }

  io::Task<> end_at_objection(io::TaskGroup& term) {
    co_await lookout_.until_objection();
    term.cancel();
  }

  io::Task<> act(io::TaskGroup& term, base::Result<>& result) {
    if (options_.leader_election) {
      result = co_await act_as_leader();
    } else {
      co_await controllers_->run();
    }
    term.cancel();
  }

  io::Task<base::Result<>> act_as_leader() {
    if (!co_await election_.acquire()) co_return base::Result<>();
    io::TaskGroup work;
    work.spawn(controllers_->run());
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
  Lookout lookout_;
  std::optional<Controllers> controllers_;
};

io::Task<base::Result<>> connect_and_run(OperatorOptions options) {
  auto connection = client::load_connection(options.kubeconfig, options.context);
  if (!connection) co_return std::unexpected(connection.error());
  if (options.lease_namespace.empty()) options.lease_namespace = connection->ns;
  options.settings.operator_namespace = connection->ns;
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
