#include "controller/service_controller.hpp"

#include <algorithm>
#include <format>

#include "client/informer.hpp"
#include "controller/claim_reader.hpp"
#include "io/system.hpp"
#include "plan/service/plan.hpp"
#include "ray/names.hpp"

namespace rayway::controller {

using namespace std::chrono_literals;
using client::either;
using client::Informer;

class ServiceController::State {
 public:
  State(client::Api& api, EventSender& events, Inquirer& inquirer, Caches& caches,
        ray::Settings settings, const std::vector<std::string>& namespaces, std::size_t concurrency)
      : runner(concurrency, [this](kube::Key key) { return reconcile(std::move(key)); }),
        services(api, ray::serve_services, namespaces, "", ray::Service::read,
                 either<ray::Service>(
                     [this](const auto& service) { runner.enqueue(service.meta.key); })),
        api_(api),
        events_(events),
        inquirer_(inquirer),
        caches_(caches),
        settings_(std::move(settings)),
        claims_(api, settings_.gateway.account),
        fronts_(api, kube::services, namespaces, of_services_, ray::Front::read, wake_owner_),
        gateways_(api, ray::gateways, namespaces, "", ray::Front::read, wake_owner_),
        routes_(api, ray::http_routes, namespaces, "", ray::Front::read, wake_owner_),
        endpoints_(api, kube::endpoint_slices, namespaces,
                   std::format("{},{}", of_services_, ray::label::serve), ray::ServeEndpoints::read,
                   either<ray::ServeEndpoints>([this](const auto& slice) {
                     if (const auto front = fronts_.find(slice.owner))
                       wake_owner_(nullptr, &*front);
                   })) {}

  io::Task<> run() {
    tasks_.spawn(services.run());
    tasks_.spawn(fronts_.run());
    tasks_.spawn(endpoints_.run());
    tasks_.spawn(runner.run());
    co_await tasks_.join();
  }

  void wake_owner_of(const kube::Key& cluster_key, base::Duration delay) {
    const auto cluster = caches_.cluster(cluster_key);
    if (cluster && cluster->owner_kind == ray::serve_services.kind) {
      runner.enqueue(cluster->owner, delay);
    } else if (const auto known = owners_.extract(cluster_key)) {
      runner.enqueue(known.mapped(), delay);
    }
  }

  Runner runner;
  Informer<ray::Service> services;

 private:
  // Most installations lack Gateway API, so it is watched only once a service needs it.
  void watch_gateway_api() {
    if (std::exchange(watches_gateway_api_, true)) return;
    tasks_.spawn(gateways_.run());
    tasks_.spawn(routes_.run());
  }

  [[nodiscard]] bool synced(std::string_view ns) const {
    return caches_.synced(ns) && services.synced(ns) && fronts_.synced(ns) && endpoints_.synced(ns);
  }

  // Empty if there is none; nothing while the first lists are being read.
  [[nodiscard]] std::optional<std::string> gateway_api_fault(std::string_view ns) const {
    if (gateways_.synced(ns) && routes_.synced(ns)) return "";
    const auto error = gateways_.last_error() ? gateways_.last_error() : routes_.last_error();
    return error.transform([](const base::Error& found) { return found.message; });
  }

  plan::service::Observed observe(const kube::Key& key) {
    plan::service::Observed observed{.clusters = caches_.clusters_of(ray::serve_services, key),
                                     .services = fronts_.owned_by(key),
                                     .gateways = gateways_.owned_by(key),
                                     .routes = routes_.owned_by(key),
                                     .claims = claims_.claims()};
    for (const auto& cluster : observed.clusters) {
      owners_[cluster->meta.key] = key;
      observed.pods.append_range(caches_.pods_of(cluster->meta.key));
      observed.services.append_range(fronts_.owned_by(cluster->meta.key));
    }
    for (const auto& front : observed.services) {
      observed.endpoints.append_range(endpoints_.owned_by(front->meta.key));
    }
    return observed;
  }

  void record_write(const kube::Resource& kind, base::JsonView reply) {
    if (kind == ray::serve_services) return services.record_write(reply);
    if (kind == kube::services) return fronts_.record_write(reply);
    if (kind == ray::gateways) return gateways_.record_write(reply);
    if (kind == ray::http_routes) return routes_.record_write(reply);
    caches_.record_write(kind, reply);
  }

  io::Task<> reconcile(kube::Key key) {
    if (!synced(key.ns)) co_return runner.enqueue(key, sync_poll);
    if (plan::service::needs_claims(caches_.clusters_of(ray::serve_services, key), settings_)) {
      co_await claims_.refresh();
    }
    const auto service = services.find(key);
    if (!service) {
      kept_.erase(key);
      co_return;
    }
    plan::service::Observed observed = observe(key);
    if (plan::service::needs_gateway_api(*service, observed)) {
      watch_gateway_api();
      const auto fault = gateway_api_fault(key.ns);
      if (!fault) co_return runner.enqueue(key, sync_poll);
      observed.gateway_api_fault = *fault;
    }
    observed.memory = std::move(kept_[key].memory);
    const base::Time now = io::wall_time();
    plan::service::Plan plan = plan::service::plan(*service, settings_, observed, now);
    Kept& kept = kept_[key];
    kept.memory = std::move(plan.memory);
    std::erase_if(kept.tokens,
                  [&](const auto& token) { return !kept.memory.talks.contains(token.first); });
    if (plan.wake) runner.enqueue(key, *plan.wake - now + 1ms);
    const bool succeeded = co_await apply(service->meta, std::move(plan));
    runner.count_pass(succeeded);
  }

  void send(const kube::Meta& service, std::vector<plan::Event> events) {
    for (plan::Event& event : events) events_.send(ray::serve_services, service, std::move(event));
  }

  io::Task<bool> apply(const kube::Meta& service, plan::service::Plan plan) {
    const kube::Key& key = service.key;
    Applier applier(api_, std::bind_front(&State::record_write, this), service);
    if (plan.status) {
      const auto written =
          co_await applier.write_status(ray::serve_services, plan.status->to_json());
      if (!written) co_return retry_status(runner, key, written.error());
    }
    send(service, std::move(plan.events));
    plan::service::Memory& memory = kept_[key].memory;
    for (ray::ServeQuestion& question : plan.questions) {
      memory.talks[question.cluster].asking = true;
      tasks_.spawn(ask(service, std::move(question)));
    }
    if (plan.actions.empty()) co_return true;
    const std::vector<plan::Outcome> outcomes = co_await applier.apply(plan.actions);
    if (co_await io::cancelled()) co_return false;
    send(service, remember(memory, plan.actions, outcomes, io::wall_time()));
    // A write that took effect has woken the service through the caches already.
    const bool failed = std::ranges::any_of(outcomes, &plan::Outcome::failed);
    runner.enqueue(key, failed ? 0ms : stale_retry);
    co_return !failed;
  }

  // Outside any pass, so a dashboard that hangs holds up nothing else.
  io::Task<> ask(kube::Meta service, ray::ServeQuestion question) {
    auto found = kept_.find(service.key);
    if (found == kept_.end()) co_return;
    std::string token = found->second.tokens[question.cluster];
    const bool suspect = !found->second.memory.talks[question.cluster].silence.empty();
    ray::ServeAnswer answer = co_await inquirer_.ask(service.key.ns, question, token, suspect);
    found = kept_.find(service.key);
    if (found == kept_.end()) co_return;
    found->second.tokens[question.cluster] = std::move(token);
    send(service,
         remember(found->second.memory, std::move(question), std::move(answer), io::wall_time()));
    runner.enqueue(service.key);
  }

  struct Kept {
    plan::service::Memory memory;
    // By the cluster's uid.
    std::map<std::string, std::string> tokens;
  };

  client::Api& api_;
  EventSender& events_;
  Inquirer& inquirer_;
  Caches& caches_;
  ray::Settings settings_;
  ClaimReader claims_;
  const std::string of_services_ =
      std::format("{}={}", ray::label::origin_kind, ray::serve_services.kind);
  const Informer<ray::Front>::OnChange wake_owner_ = either<ray::Front>([this](const auto& front) {
    if (services.find(front.owner)) runner.enqueue(front.owner);
    wake_owner_of(front.owner, 0ms);
  });
  Informer<ray::Front> fronts_;
  Informer<ray::Front> gateways_;
  Informer<ray::Front> routes_;
  Informer<ray::ServeEndpoints> endpoints_;
  bool watches_gateway_api_ = false;
  // For news of a cluster that is gone from the cache.
  std::map<kube::Key, kube::Key> owners_;
  std::map<kube::Key, Kept> kept_;
  io::TaskGroup tasks_;
};

ServiceController::ServiceController(client::Api& api, EventSender& events, Inquirer& inquirer,
                                     ClusterController& clusters, ray::Settings settings,
                                     const std::vector<std::string>& namespaces,
                                     std::size_t concurrency)
    : state_(std::make_unique<State>(api, events, inquirer, clusters.caches(), std::move(settings),
                                     namespaces, concurrency)) {
  clusters.also_tell(std::bind_front(&State::wake_owner_of, state_.get()));
}

ServiceController::~ServiceController() = default;

io::Task<> ServiceController::run() { return state_->run(); }

void ServiceController::for_each_service(
    const std::function<void(const ray::Service&)>& visit) const {
  state_->services.for_each(std::ref(visit));
}

Runner& ServiceController::runner() const { return state_->runner; }

}  // namespace rayway::controller
