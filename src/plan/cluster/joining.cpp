#include <algorithm>

#include "plan/cluster/policies.hpp"
#include "ray/gcs_store.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

// A worker normally gets past its init container well before the head is ready.
constexpr base::Duration patience = 5s;
constexpr base::Duration reread_interval = 15s;
// By default a raylet ends a minute after it loses its GCS.
constexpr base::Duration orphan_lifetime = 90s;

void read_last_line(Pass& pass, const ray::Pod& pod, std::string_view container, base::Time due) {
  if (pass.now < due) return pass.wake_at(due);
  pass.add({.verb = Action::Verb::read_log,
            .resource = kube::pods,
            .name = pod.name(),
            .body = {{"container", container}, {"tailLines", "1"}, {"limitBytes", "1024"}},
            .noun = worker_noun,
            .subject = "read wait log",
            .quiet = true});
}

void ask_stuck_head(Pass& pass) {
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || head->obstacle.reason != "ContainersNotReady" ||
      ray::gcs_store(pass.cluster, pass.spec) != ray::GcsStore::redis) {
    return;
  }
  read_last_line(pass, *head, pass.spec.head().ray_container()["name"].text(),
                 std::max(head->created, pass.plan.memory.wait_log.read_at) + patience);
}

void ask_stuck_worker(Pass& pass, const Pods& workers) {
  const kube::Condition* head = pass.cluster.status.conditions.find(ray::condition::head_pod_ready);
  const auto stuck = std::ranges::find_if(
      workers, [](const ray::Pod* pod) { return pod->obstacle.reason == ray::waiting_for_head; });
  if (head == nullptr || head->status != "True" || stuck == workers.end()) return;

  const base::Time head_ready = base::parse_time(head->last_transition_time).value_or(pass.now);
  const base::Time due = std::max(std::max(head_ready, (*stuck)->created) + patience,
                                  pass.plan.memory.wait_log.read_at + reread_interval);
  read_last_line(pass, **stuck, ray::wait_container_name, due);
}

}  // namespace

std::string_view published_head(const Pass& pass) {
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || head->dead) return {};
  for (const auto& slice : pass.observed.endpoints) {
    if (slice->service != pass.head_service_name) continue;
    if (std::ranges::contains(slice->addresses, head->ip)) return head->ip;
    // Its Service may be of the family of its second address.
    const bool other_family =
        std::ranges::any_of(slice->addresses, [&](const std::string& address) {
          return address.contains(':') != head->ip.contains(':');
        });
    if (other_family && std::ranges::contains(slice->pods, head->meta.uid)) return head->ip;
  }
  return {};
}

// Its probes pass until its raylet notices. The times come from two nodes' clocks, so they count
// only for a while, and only where there has been an earlier head.
bool follows_earlier_head(const Pass& pass, const ray::Pod& worker) {
  const ray::Pod* head = pass.census.head();
  if (head == nullptr || !worker.ready) return false;
  const bool had_another =
      head->ray_restarted || (!worker.signal.empty() && worker.signal != head->ip);
  return had_another && worker.ready_since < head->ray_started &&
         pass.now < head->ray_started + orphan_lifetime &&
         ray::gcs_store(pass.cluster, pass.spec) == ray::GcsStore::memory;
}

void plan_joining(Pass& pass) {
  const Pods workers = pass.census.all_workers();
  if (std::ranges::any_of(workers,
                          [&](const ray::Pod* pod) { return follows_earlier_head(pass, *pod); })) {
    pass.wake_at(pass.census.head()->ray_started + orphan_lifetime);
  }
  ask_stuck_head(pass);
  ask_stuck_worker(pass, workers);
  const std::string_view address = published_head(pass);
  if (address.empty()) return;
  for (const ray::Pod* worker : workers) {
    if (!worker->awaits_signal || worker->signal == address) continue;
    // A mesh's proxy either blocks an init container or answers in the head's place. So the
    // worker is told when it need not look.
    if (worker->meshed && !pass.census.head()->ready) continue;
    const std::string signal = std::string(address) + (worker->meshed ? "\nready" : "");
    pass.annotate_pod(*worker, {{ray::annotation::head_address, signal}});
  }
}

}  // namespace rayway::plan::cluster
