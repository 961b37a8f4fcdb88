#include "plan/cluster/draining.hpp"

#include <algorithm>

#include "plan/cluster/asking.hpp"
#include "ray/change_options.hpp"
#include "ray/gcs_store.hpp"
#include "ray/head_access.hpp"

namespace rayway::plan::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto kind = ray::HeadQuestion::Kind::drain;
constexpr base::Duration asking_interval = 1s;
constexpr base::Duration retry_interval = 5s;

bool runs_ray(const ray::Pod* pod) {
  return pod != nullptr && pod->phase == ray::Pod::Phase::running && !pod->dead;
}

bool is_drained(const Pass& pass, const ray::Pod& worker) {
  const Memory::Exchange* last = last_exchange(pass, kind);
  const json::value* drained =
      last != nullptr ? last->answer.details.if_contains("drained") : nullptr;
  return drained != nullptr && base::JsonView(*drained)[worker.name()].is_true();
}

void begin_drain(Pass& pass, const ray::Pod& worker, base::Time deadline, const std::string& why) {
  const std::string until = base::format_time(deadline);
  json::object patch;
  base::object_at(base::object_at(patch, "metadata"), "annotations")[ray::annotation::drain_until] =
      until;
  pass.add({.verb = Action::Verb::patch,
            .resource = kube::pods,
            .name = worker.name(),
            .body = std::move(patch),
            .noun = worker_noun,
            .subject = "drain pods of " + worker.group,
            .note = "it drains until " + until + " at most: " + why});
}

void end_drain(Pass& pass, const ray::Pod& worker) {
  if (is_drained(pass, worker)) return pass.remove_pod(worker, "it is drained");
  if (pass.now < *worker.drain_deadline) return pass.wake_at(*worker.drain_deadline);
  const std::string failure = drain_failure(pass);
  pass.remove_pod(worker, "its time to drain is over" + (failure.empty() ? "" : ": " + failure));
}

// The hook runs for as long as kubelet lets it, so a changed timeout also reaches older pods.
void remove_within(Pass& pass, const ray::Pod& worker, std::chrono::seconds timeout,
                   const std::string& why) {
  const auto group = std::ranges::find(pass.spec.workers(), worker.group, &ray::Group::name);
  const bool removed = group == pass.spec.workers().end();
  const auto grace =
      std::max(timeout, ray::own_grace_period(removed ? base::JsonView() : group->pod_spec()));
  const std::size_t position = pass.plan.actions.size();
  pass.remove_pod(worker, why);
  if (grace != worker.grace_period && position < pass.plan.actions.size()) {
    pass.plan.actions[position].body["gracePeriodSeconds"] = grace.count();
  }
}

// Under fault tolerance a worker's tasks outlive the head.
bool may_be_at_work(const Pass& pass, const ray::Pod& worker) {
  return runs_ray(&worker) && (runs_ray(pass.census.head()) ||
                               ray::gcs_store(pass.cluster, pass.spec) != ray::GcsStore::memory);
}

}  // namespace

void retire(Pass& pass, const ray::Pod& worker, const std::string& why) {
  const auto timeout = ray::ChangeOptions::read(pass.cluster).drain_timeout;
  const bool can_drain = timeout != 0s && may_be_at_work(pass, worker);
  if (timeout && worker.drains_itself) {
    remove_within(pass, worker, *timeout, why);
  } else if (can_drain && worker.drain_deadline) {
    end_drain(pass, worker);
  } else if (can_drain && timeout) {
    begin_drain(pass, worker, pass.now + *timeout, why);
  } else {
    pass.remove_pod(worker, why);
  }
}

// The answer's `told` comes back with the next question, so that Ray hears of each node once.
void ask_for_drains(Pass& pass) {
  const ray::Pod* head = pass.census.head();
  if (!runs_ray(head)) return;
  json::array workers;
  for (const ray::Pod* worker : pass.census.all_workers()) {
    if (worker->drain_deadline <= pass.now || is_drained(pass, *worker)) continue;
    workers.push_back(
        json::object{{"pod", worker->name()},
                     {"ip", worker->ip},
                     {"deadline", worker->drain_deadline->time_since_epoch().count()}});
  }
  if (workers.empty()) return;
  json::object details;
  details["workers"] = std::move(workers);
  if (const Memory::Exchange* last = last_exchange(pass, kind)) {
    const base::Time due =
        last->answered_at + (last->answer.silence.empty() ? asking_interval : retry_interval);
    if (pass.now < due) return pass.wake_at(due);
    if (const json::value* told = last->answer.details.if_contains("told")) details["told"] = *told;
  }
  const std::string named = ray::gateway_tls_secret(pass.cluster);
  details["tlsSecret"] = named.empty() ? head->tls_secret : named;
  ask_head(pass, kind, std::move(details));
}

std::string drain_failure(const Pass& pass) {
  const Memory::Exchange* last = last_exchange(pass, kind);
  if (last == nullptr || last->answer.silence.empty()) return "";
  return "the head does not take the request to drain: " + last->answer.silence;
}

}  // namespace rayway::plan::cluster
