#include "controller/cron_controller.hpp"

#include <algorithm>
#include <map>

#include "client/informer.hpp"
#include "controller/applier.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"
#include "plan/cron/plan.hpp"
#include "ray/names.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;
using ray::CronJob;
using ray::ScheduledJob;

// Timers do not follow the wall clock when it is set, or while the machine sleeps.
constexpr base::Duration longest_sleep = 5min;
constexpr base::Duration broken_watch_poll = 5s;

}  // namespace

class CronController::State {
 public:
  State(client::Api& api, EventSender& events, ray::Settings settings, std::string time_zone,
        const std::vector<std::string>& namespaces, std::size_t concurrency)
      : runner(concurrency, [this](kube::Key key) { return reconcile(std::move(key)); }),
        api_(api),
        events_(events),
        settings_(std::move(settings)),
        time_zone_(std::move(time_zone)),
        crons_(api, ray::cron_jobs, namespaces, "", CronJob::read,
               [this](const CronJob* old, const CronJob* now) {
                 runner.enqueue((now != nullptr ? now : old)->meta.key);
               }),
        jobs_(api, ray::jobs, namespaces, std::string(ray::label::cron_job), ScheduledJob::read,
              [this](const ScheduledJob* old, const ScheduledJob* now) {
                if (old != nullptr) runner.enqueue(old->owner);
                if (now != nullptr) runner.enqueue(now->owner);
              }) {}

  io::Task<> run() {
    io::TaskGroup tasks;
    tasks.spawn(crons_.run());
    tasks.spawn(jobs_.run());
    tasks.spawn(runner.run());
    co_await tasks.join();
  }

  Runner runner;

 private:
  // Without the CRD there are no RayCronJobs, and their jobs must not keep a finalizer.
  [[nodiscard]] bool synced(std::string_view ns) const {
    if (!jobs_.synced(ns)) return false;
    return crons_.synced(ns) || kube::is_not_found(crons_.last_error().value_or(base::Error()));
  }

  void record_write(const kube::Resource& kind, base::JsonView reply) {
    if (kind == ray::cron_jobs) return crons_.record_write(reply);
    jobs_.record_write(reply);
  }

  io::Task<> reconcile(kube::Key key) {
    if (!synced(key.ns)) {
      const bool broken = crons_.last_error() || jobs_.last_error();
      co_return runner.enqueue(key, broken ? broken_watch_poll : sync_poll);
    }
    const auto cron = crons_.find(key);
    const plan::cron::Observed observed{jobs_.owned_by(key), memories_[key]};
    const base::Time now = io::wall_time();
    plan::cron::Plan plan = plan::cron::plan(cron.get(), settings_, time_zone_, observed, now);
    memories_[key] = std::move(plan.memory);
    if (plan.wake) runner.enqueue(key, std::min(*plan.wake - now + 1ms, longest_sleep));
    if (!cron && !plan.wake && plan.actions.empty()) {
      memories_.erase(key);
      co_return;
    }
    kube::Meta meta = cron ? cron->meta : kube::Meta{.key = key};
    const bool succeeded = co_await apply(std::move(meta), std::move(plan));
    runner.count_pass(succeeded);
  }

  io::Task<bool> apply(kube::Meta cron, plan::cron::Plan plan) {
    Applier applier(api_, std::bind_front(&State::record_write, this), cron);
    if (plan.last_tick) {
      json::object status;
      status["lastScheduleTime"] = base::format_time(*plan.last_tick);
      const auto written = co_await applier.write_status(ray::cron_jobs, std::move(status));
      if (!written) co_return retry_status(runner, cron.key, written.error());
    }
    for (plan::Event& event : plan.events) events_.send(ray::cron_jobs, cron, std::move(event));
    if (plan.actions.empty()) co_return true;
    const std::vector<plan::Outcome> outcomes = co_await applier.apply(plan.actions);
    if (co_await io::cancelled()) co_return false;
    for (plan::Event& event :
         remember(memories_[cron.key], plan.actions, outcomes, io::wall_time())) {
      events_.send(ray::cron_jobs, cron, std::move(event));
    }
    // A write has woken the object through the caches already.
    const bool failed = std::ranges::any_of(outcomes, &plan::Outcome::failed);
    runner.enqueue(cron.key, failed ? 0ms : stale_retry);
    co_return !failed;
  }

  client::Api& api_;
  EventSender& events_;
  ray::Settings settings_;
  std::string time_zone_;
  client::Informer<CronJob> crons_;
  client::Informer<ScheduledJob> jobs_;
  std::map<kube::Key, plan::cron::Memory> memories_;
};

CronController::CronController(client::Api& api, EventSender& events, ray::Settings settings,
                               std::string time_zone, const std::vector<std::string>& namespaces,
                               std::size_t concurrency)
    : state_(std::make_unique<State>(api, events, std::move(settings), std::move(time_zone),
                                     namespaces, concurrency)) {}

CronController::~CronController() = default;

io::Task<> CronController::run() { return state_->run(); }

Runner& CronController::runner() const { return state_->runner; }

}  // namespace rayway::controller
