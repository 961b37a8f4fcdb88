#include "controller/cluster_controller.hpp"

#include <algorithm>

#include "controller/applier.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;

constexpr base::Duration sync_poll = 100ms;
// For when a reply shows that the cache is behind. Its next event usually comes sooner.
constexpr base::Duration stale_retry = 1s;
constexpr base::Duration status_retry = 2s;

}  // namespace

ClusterController::ClusterController(client::Api& api, EventSender& events, ray::Settings settings,
                                     const std::vector<std::string>& namespaces,
                                     std::size_t concurrency)
    : api_(api),
      events_(events),
      settings_(std::move(settings)),
      runner_(concurrency, [this](kube::Key key) { return reconcile(std::move(key)); }),
      caches_(api, namespaces,
              [this](const kube::Key& key, base::Duration delay) { runner_.enqueue(key, delay); }) {
}

io::Task<> ClusterController::run() {
  io::TaskGroup tasks;
  tasks.spawn(caches_.run());
  tasks.spawn(runner_.run());
  io::log::info("reconciling RayClusters", {{"clusterDomain", settings_.cluster_domain}});
  co_await tasks.join();
}

io::Task<> ClusterController::reconcile(kube::Key key) {
  // A pod that is not listed yet would look missing. Each namespace waits only for itself.
  if (!caches_.synced(key.ns)) {
    runner_.enqueue(key, sync_poll);
    co_return;
  }
  const auto cluster = caches_.cluster(key);
  if (!cluster) {
    memories_.erase(key);
    co_return;
  }
  ++passes_;
  plan::cluster::Memory& memory = memories_[key];
  plan::cluster::Observed observed = caches_.observe(key);
  observed.memory = memory;
  const base::Time now = io::wall_time();
  plan::cluster::Plan plan = plan::cluster::plan(*cluster, settings_, observed, now);
  memory = std::move(plan.memory);
  if (plan.wake) runner_.enqueue(key, *plan.wake - now + 1ms);

  base::Result<> written;
  if (plan.status) written = co_await write_status(*cluster, *plan.status);
  if (written) {
    for (plan::Event& event : plan.events)
      events_.send(ray::clusters, cluster->meta, std::move(event));
  } else if (kube::is_conflict(written.error()) || kube::is_not_found(written.error())) {
    runner_.enqueue(key, stale_retry);
    co_return;
  } else if (!co_await io::cancelled()) {
    io::log::error("cannot write the status",
                   {{"object", key.text()}, {"error", written.error().message}});
    runner_.enqueue(key, status_retry);
    // After a refusal pods are still looked after. Any other failure may have moved the epoch.
    if (!kube::is_refusal(written.error())) {
      ++failed_passes_;
      co_return;
    }
  }

  bool succeeded = co_await apply(*cluster, plan.prerequisites, memory);
  if (succeeded) succeeded = co_await apply(*cluster, plan.actions, memory);
  if (!succeeded || !written) ++failed_passes_;
}

// The API server takes only the status from the body, and the version to check.
io::Task<base::Result<>> ClusterController::write_status(const ray::Cluster& cluster,
                                                         const ray::ClusterStatus& status) {
  std::string body = base::to_text({{"apiVersion", ray::clusters.api_version},
                                    {"kind", ray::clusters.kind},
                                    {"metadata",
                                     {{"name", cluster.meta.key.name},
                                      {"resourceVersion", std::to_string(cluster.meta.version)}}},
                                    {"status", status.to_json()}});
  const auto reply =
      co_await api_.replace(ray::clusters.path(cluster.meta.key) + "/status", std::move(body));
  if (!reply) co_return std::unexpected(reply.error());
  caches_.record_write(ray::clusters, *reply);
  co_return base::Result<>();
}

io::Task<bool> ClusterController::apply(const ray::Cluster& cluster,
                                        std::span<const plan::Action> actions,
                                        plan::cluster::Memory& memory) {
  if (actions.empty()) co_return true;
  Applier applier(api_, caches_, cluster.meta);
  const std::vector<plan::Outcome> outcomes = co_await applier.apply(actions);
  if (co_await io::cancelled()) co_return false;
  for (plan::Event& event : plan::cluster::remember(memory, actions, outcomes, io::wall_time())) {
    events_.send(ray::clusters, cluster.meta, std::move(event));
  }
  // A write that took effect has woken the cluster through the caches already.
  const bool failed = std::ranges::any_of(outcomes, &plan::Outcome::failed);
  runner_.enqueue(cluster.meta.key, failed ? 0ms : stale_retry);
  co_return !failed;
}

}  // namespace rayway::controller
