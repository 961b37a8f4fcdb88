#include "controller/optional_caches.hpp"

#include <format>

#include "base/backoff.hpp"
#include "client/informer.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"
#include "ray/certificates.hpp"
#include "ray/disruption_budget.hpp"
#include "ray/network_policies.hpp"
#include "ray/openshift_route.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;
using plan::cluster::Listing;

template <class T>
class Watch {
 public:
  Watch(client::Api& api, const kube::Resource& kind, const std::vector<std::string>& namespaces,
        const OptionalCaches::OnChange& on_change, std::function<void()> on_state)
      : kind_(kind),
        scopes_(namespaces.empty() ? std::vector<std::string>(1) : namespaces),
        on_state_(std::move(on_state)),
        informer_(api, kind, namespaces, std::string(ray::label::cluster), T::read,
                  [on_change](const T* old, const T* now) {
                    if (now != nullptr) return on_change(now->owner, 0ms);
                    on_change(old->owner, removal_delay);
                  },
                  {.on_progress = [this] { progress(); }}) {}

  io::Task<> run() { return informer_.run(); }

  // Asks once whether the kind is served, which takes no rights.
  io::Task<> run_if_served(client::Api& api) {
    base::Backoff retry(200ms, 10s);
    while (true) {
      const auto group = co_await api.get(std::format("/apis/{}", kind_.api_version));
      if (group) break;
      if (kube::is_not_found(group.error()) || kube::is_forbidden(group.error())) {
        unserved_ = true;
        on_state_();
        co_return;
      }
      if (!co_await io::sleep(retry.next(io::random_number()))) co_return;
    }
    co_await informer_.run();
  }

  [[nodiscard]] Listing<T> listing(const kube::Key& cluster) const {
    using Stage = Listing<T>::State;
    if (unserved_) return {.state = Stage::unserved};
    if (informer_.synced(cluster.ns)) return {.items = informer_.owned_by(cluster)};
    const auto error = informer_.last_error();
    if (!error) return {.state = Stage::pending};
    return {
        .state = kube::is_not_found(*error) ? Stage::unserved : Stage::failing,
        .error = std::format(
            "the operator cannot list {}: {}{}", kind_.plural, error->message,
            kube::is_forbidden(*error) ? "; upgrade its Helm release, or grant it the right" : "")};
  }

  void record_write(const kube::Resource& resource, base::JsonView reply) {
    if (resource == kind_) informer_.record_write(reply);
  }

 private:
  // Most calls are about a retry or a new list, and concern no cluster.
  void progress() {
    const auto error = informer_.last_error();
    const int status = error ? error->status : -1;
    if (std::exchange(status_, status) != status && error) {
      io::log::warn("Cannot follow a resource that some clusters need; retrying",
                    {{"resource", kind_.plural}, {"error", error->message}});
    }
    std::string state;
    for (const std::string& ns : scopes_) {
      state += informer_.synced(ns) ? "+" : std::format("({})", status);
    }
    if (std::exchange(state_, state) != state) on_state_();
  }

  kube::Resource kind_;
  std::vector<std::string> scopes_;
  std::function<void()> on_state_;
  client::Informer<T> informer_;
  bool unserved_ = false;
  int status_ = -1;
  std::string state_;
};

}  // namespace

struct OptionalCaches::State {
  State(client::Api& client, const std::vector<std::string>& namespaces, const OnChange& on_change,
        const std::function<void()>& on_state)
      : api(client),
        network_policies(api, ray::network_policies, namespaces, on_change, on_state),
        budgets(api, ray::disruption_budgets, namespaces, on_change, on_state),
        routes(api, ray::openshift_routes, namespaces, on_change, on_state),
        certificates(api, ray::certificates, namespaces, on_change, on_state) {}

  client::Api& api;
  Watch<ray::Child> network_policies;
  Watch<ray::Child> budgets;
  Watch<ray::Child> routes;
  Watch<ray::Certificate> certificates;
  bool needs_certificates = false;
  io::Signal certificates_needed;
};

OptionalCaches::OptionalCaches(client::Api& api, const std::vector<std::string>& namespaces,
                               const OnChange& on_change, const std::function<void()>& on_state)
    : state_(std::make_unique<State>(api, namespaces, on_change, on_state)) {}

OptionalCaches::~OptionalCaches() = default;

io::Task<> OptionalCaches::run() {
  io::TaskGroup watches;
  watches.spawn(state_->network_policies.run());
  watches.spawn(state_->budgets.run());
  watches.spawn(state_->routes.run_if_served(state_->api));
  if (co_await state_->certificates_needed.wait()) watches.spawn(state_->certificates.run());
  co_await watches.join();
}

void OptionalCaches::notice(const ray::Cluster& cluster) {
  if (state_->needs_certificates || !cluster.spec_text.contains("\"tlsOptions\"")) return;
  state_->needs_certificates = ray::uses_mutual_tls(ray::ClusterSpec(cluster));
  if (state_->needs_certificates) state_->certificates_needed.notify();
}

void OptionalCaches::observe(const kube::Key& cluster, plan::cluster::Observed& observed) const {
  observed.network_policies = state_->network_policies.listing(cluster);
  observed.budgets = state_->budgets.listing(cluster);
  observed.routes = state_->routes.listing(cluster);
  observed.certificates = state_->certificates.listing(cluster);
}

void OptionalCaches::record_write(const kube::Resource& resource, base::JsonView reply) {
  state_->network_policies.record_write(resource, reply);
  state_->budgets.record_write(resource, reply);
  state_->routes.record_write(resource, reply);
  state_->certificates.record_write(resource, reply);
}

}  // namespace rayway::controller
