#include "controller/caches.hpp"

#include <format>

#include "client/informer.hpp"
#include "controller/optional_caches.hpp"
#include "ray/gcs_store.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;
using client::Informer;

template <class T>
auto tell_cluster(const Caches::OnChange& on_change) {
  return [on_change](const T* old, const T* now) {
    const bool removed = now == nullptr || now->meta.terminating;
    if (now != nullptr) on_change(now->owner, removed ? removal_delay : 0ms);
    if (old != nullptr && (now == nullptr || old->owner != now->owner)) {
      on_change(old->owner, removal_delay);
    }
  };
}

}  // namespace

struct Caches::Informers {
  Informers(client::Api& api, const std::vector<std::string>& namespaces, const OnChange& on_change)
      : clusters(api, ray::clusters, namespaces, "", ray::Cluster::read,
                 [this, on_change](const ray::Cluster* old, const ray::Cluster* now) {
                   if (now != nullptr) optional.notice(*now);
                   on_change((now != nullptr ? now : old)->meta.key, 0ms);
                 }),
        pods(api, kube::pods, namespaces, labelled, ray::Pod::read,
             tell_cluster<ray::Pod>(on_change)),
        services(api, kube::services, namespaces, labelled, ray::Child::read,
                 tell_cluster<ray::Child>(on_change)),
        owners_services(api, kube::services, namespaces, std::format("!{},{}", labelled, heads),
                        ray::Child::read, tell_cluster<ray::Child>(on_change)),
        ingresses(api, kube::ingresses, namespaces, labelled, ray::Child::read,
                  tell_cluster<ray::Child>(on_change)),
        claims(api, ray::volume_claims, namespaces, labelled, ray::Child::read,
               tell_cluster<ray::Child>(on_change)),
        cleanups(api, ray::batch_jobs, namespaces,
                 std::format("{}={}", ray::label::node_type, ray::CleanupJob::node_type),
                 ray::CleanupJob::read, tell_cluster<ray::CleanupJob>(on_change)),
        endpoints(api, kube::endpoint_slices, namespaces, std::format("{},{}", labelled, heads),
                  ray::HeadEndpoints::read, tell_cluster<ray::HeadEndpoints>(on_change)),
        optional(api, namespaces, on_change, [this, on_change] {
          clusters.for_each([&](const ray::Cluster& cluster) { on_change(cluster.meta.key, 0ms); });
        }) {}

  void each(auto visit) {
    visit(clusters);
    visit(pods);
    visit(services);
    visit(owners_services);
    visit(ingresses);
    visit(claims);
    visit(cleanups);
    visit(endpoints);
  }

  const std::string labelled{ray::label::cluster};
  const std::string heads = std::format("{}=head", ray::label::node_type);

  Informer<ray::Cluster> clusters;
  Informer<ray::Pod> pods;
  Informer<ray::Child> services;
  // The head Services of jobs and services, which do not carry the cluster's label.
  Informer<ray::Child> owners_services;
  Informer<ray::Child> ingresses;
  Informer<ray::Child> claims;
  Informer<ray::CleanupJob> cleanups;
  Informer<ray::HeadEndpoints> endpoints;
  OptionalCaches optional;
};

Caches::Caches(client::Api& api, const std::vector<std::string>& namespaces,
               const OnChange& on_change)
    : informers_(std::make_unique<Informers>(api, namespaces, on_change)) {}

Caches::~Caches() = default;

io::Task<> Caches::run() {
  io::TaskGroup watches;
  informers_->each([&](auto& informer) { watches.spawn(informer.run()); });
  watches.spawn(informers_->optional.run());
  co_await watches.join();
}

bool Caches::synced(std::string_view ns) const {
  bool all = true;
  informers_->each([&](const auto& informer) { all = all && informer.synced(ns); });
  return all;
}

std::optional<std::string> Caches::waiting_for() const {
  std::optional<std::string> reason;
  informers_->each([&](const auto& informer) {
    if (informer.synced()) return;
    const auto error = informer.last_error();
    reason = error ? error->message : reason.value_or("the first lists are being read");
  });
  return reason;
}

std::shared_ptr<const ray::Cluster> Caches::cluster(const kube::Key& key) const {
  return informers_->clusters.find(key);
}

plan::cluster::Observed Caches::observe(const kube::Key& cluster) const {
  plan::cluster::Observed observed{.pods = informers_->pods.owned_by(cluster),
                                   .services = informers_->services.owned_by(cluster),
                                   .ingresses = informers_->ingresses.owned_by(cluster),
                                   .endpoints = informers_->endpoints.owned_by(cluster)};
  observed.services.append_range(informers_->owners_services.owned_by(cluster));
  observed.claims = informers_->claims.owned_by(cluster);
  observed.cleanups = informers_->cleanups.owned_by(cluster);
  informers_->optional.observe(cluster, observed);
  return observed;
}

plan::Refs<ray::Pod> Caches::pods_of(const kube::Key& cluster) const {
  return informers_->pods.owned_by(cluster);
}

plan::Refs<ray::Cluster> Caches::clusters_of(const kube::Resource& kind,
                                             const kube::Key& owner) const {
  plan::Refs<ray::Cluster> clusters = informers_->clusters.owned_by(owner);
  std::erase_if(clusters, [&](const auto& cluster) { return cluster->owner_kind != kind.kind; });
  return clusters;
}

std::shared_ptr<const ray::Child> Caches::owners_service(const kube::Key& key) const {
  return informers_->owners_services.find(key);
}

void Caches::for_each_cluster(const std::function<void(const ray::Cluster&)>& visit) const {
  informers_->clusters.for_each(std::ref(visit));
}

void Caches::record_write(const kube::Resource& resource, base::JsonView reply) {
  const bool labelled = reply["metadata"]["labels"][ray::label::cluster].present();
  if (resource == ray::clusters) informers_->clusters.record_write(reply);
  if (resource == kube::pods && labelled) informers_->pods.record_write(reply);
  if (resource == kube::ingresses && labelled) informers_->ingresses.record_write(reply);
  if (resource == ray::volume_claims && labelled) informers_->claims.record_write(reply);
  if (resource == ray::batch_jobs &&
      reply["metadata"]["labels"][ray::label::node_type].text() == ray::CleanupJob::node_type) {
    informers_->cleanups.record_write(reply);
  }
  if (labelled) informers_->optional.record_write(resource, reply);
  if (resource == kube::services) {
    (labelled ? informers_->services : informers_->owners_services).record_write(reply);
  }
}

}  // namespace rayway::controller
