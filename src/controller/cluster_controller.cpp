#include "controller/cluster_controller.hpp"

#include <algorithm>

#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"
#include "ray/sleep.hpp"

namespace rayway::controller {

using namespace std::chrono_literals;

ClusterController::ClusterController(client::Api& api, EventSender& events, Inquirer& inquirer,
                                     ray::Settings settings,
                                     const std::vector<std::string>& namespaces,
                                     std::size_t concurrency)
    : api_(api),
      events_(events),
      inquirer_(inquirer),
      settings_(std::move(settings)),
      runner_(concurrency, [this](kube::Key key) { return reconcile(std::move(key)); }),
      caches_(api, namespaces,
              [this](const kube::Key& key, base::Duration delay) {
                runner_.enqueue(key, delay);
                for (const Caches::OnChange& listener : listeners_) listener(key, delay);
              }),
      gateway_use_(api, settings_.gateway, [this](const kube::Key& key) { runner_.enqueue(key); }) {
}

io::Task<> ClusterController::run() {
  tasks_.spawn(gateway_use_.run());
  tasks_.spawn(caches_.run());
  tasks_.spawn(runner_.run());
  io::log::info("reconciling RayClusters", {{"clusterDomain", settings_.cluster_domain}});
  co_await tasks_.join();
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
    tokens_.erase(key);
    gateway_use_.forget(key);
    co_return;
  }
  plan::cluster::Memory& memory = memories_[key];
  plan::cluster::Observed observed = caches_.observe(key);
  observed.callers = gateway_use_.observe(*cluster);
  if (find_job_ && ray::is_marked_for_sleep(*cluster)) observed.open_job = find_job_(key);
  observed.memory = memory;
  const base::Time now = io::wall_time();
  plan::cluster::Plan plan = plan::cluster::plan(*cluster, settings_, observed, now);
  memory = std::move(plan.memory);
  if (plan.wake) runner_.enqueue(key, *plan.wake - now + 1ms);

  base::Result<> written;
  if (plan.status) {
    Applier applier = applier_for(*cluster);
    written = co_await applier.write_status(ray::clusters, plan.status->to_json());
  }
  if (written) {
    for (plan::Event& event : plan.events)
      events_.send(ray::clusters, cluster->meta, std::move(event));
  } else {
    const bool stale = retry_status(runner_, key, written.error());
    // After a refusal pods are still looked after. Any other failure may have moved the epoch.
    if (stale || !kube::is_refusal(written.error())) co_return runner_.count_pass(stale);
  }

  for (ray::HeadQuestion& question : plan.questions) {
    memory.asking.insert(question.kind);
    tasks_.spawn(ask(cluster->meta, std::move(question)));
  }
  bool succeeded = co_await apply(*cluster, plan.prerequisites, memory);
  if (succeeded) succeeded = co_await apply(*cluster, plan.actions, memory);
  runner_.count_pass(succeeded && written);
}

// Outside any pass, so a head that hangs holds up nothing else.
io::Task<> ClusterController::ask(kube::Meta cluster, ray::HeadQuestion question) {
  const kube::Key& key = cluster.key;
  const auto is_current = [&] {
    const auto found = memories_.find(key);
    return found != memories_.end() && found->second.uid == cluster.uid;
  };
  if (!is_current()) co_return;
  const auto& exchanges = memories_[key].exchanges;
  const auto last = exchanges.find(question.kind);
  const bool known = last != exchanges.end() && last->second.question.head == question.head;
  const bool suspect = known && !last->second.answer.silence.empty();
  std::string token = known ? tokens_[key] : "";
  ray::HeadAnswer answer = co_await inquirer_.ask(key.ns, question, token, suspect);
  if (!is_current()) co_return;
  tokens_[key] = std::move(token);
  remember(memories_[key], std::move(question), std::move(answer), io::wall_time());
  runner_.enqueue(key);
}

Applier ClusterController::applier_for(const ray::Cluster& cluster) {
  return {api_, std::bind_front(&Caches::record_write, &caches_), cluster.meta};
}

io::Task<bool> ClusterController::apply(const ray::Cluster& cluster,
                                        std::span<const plan::Action> actions,
                                        plan::cluster::Memory& memory) {
  if (actions.empty()) co_return true;
  Applier applier = applier_for(cluster);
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
