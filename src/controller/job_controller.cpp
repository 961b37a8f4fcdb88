#include "controller/job_controller.hpp"

#include <algorithm>
#include <format>

#include "client/informer.hpp"
#include "io/system.hpp"
#include "plan/job/plan.hpp"
#include "ray/owned.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;
using client::either;
using client::Informer;

// A busy cluster changes all the time, and may run hundreds of jobs.
constexpr base::Duration running_job_delay = 200ms;

}  // namespace

class JobController::State {
 public:
  State(client::Api& api, EventSender& events, Inquirer& inquirer, Caches& caches,
        ray::Settings settings, const std::vector<std::string>& namespaces, std::size_t concurrency)
      : runner(concurrency, [this](kube::Key key) { return reconcile(std::move(key)); }),
        jobs(api, ray::jobs, namespaces, "", ray::Job::read,
             either<ray::Job>([this](const auto& job) { runner.enqueue(job.meta.key); })),
        api_(api),
        events_(events),
        caches_(caches),
        settings_(std::move(settings)),
        inquirer_(inquirer),
        submitters_(api, ray::batch_jobs, namespaces, of_jobs_, ray::SubmitterJob::read,
                    either<ray::SubmitterJob>([this](const auto& job) { wake_owner(job); })),
        submitter_pods_(api, kube::pods, namespaces, of_jobs_, ray::SubmitterPod::read,
                        either<ray::SubmitterPod>([this](const auto& pod) { wake_owner(pod); })) {}

  io::Task<> run() {
    tasks_.spawn(jobs.run());
    tasks_.spawn(submitters_.run());
    tasks_.spawn(submitter_pods_.run());
    tasks_.spawn(runner.run());
    co_await tasks_.join();
  }

  void wake_jobs_on(const kube::Key& cluster_key, base::Duration delay) {
    const auto cluster = caches_.cluster(cluster_key);
    if (cluster && cluster->owner_kind == ray::jobs.kind) runner.enqueue(cluster->owner, delay);
    for (const auto& job : jobs.owned_by(cluster_key)) {
      // Once the cluster has gone, a finished job may have room to give back to its scheduler.
      if (cluster && job->status.is_finished() && !job->has_finalizer()) continue;
      const bool runs = job->status.phase == ray::phase::running;
      runner.enqueue(job->meta.key, runs ? std::max(delay, running_job_delay) : delay);
    }
  }

  [[nodiscard]] std::string find_open_job(const kube::Key& cluster) const {
    for (const auto& job : jobs.owned_by(cluster)) {
      const bool rests = job->status.is_finished() || job->status.phase == ray::phase::invalid ||
                         job->status.phase == ray::phase::suspended;
      if (!rests) return job->meta.key.name;
    }
    return "";
  }

  Runner runner;
  Informer<ray::Job> jobs;

 private:
  void wake_owner(const ray::SubmitterJob& submitter) {
    if (!submitter.job_name.empty()) runner.enqueue({submitter.meta.key.ns, submitter.job_name});
  }

  void wake_owner(const ray::SubmitterPod& pod) {
    if (const auto submitter = submitters_.find(pod.owner)) wake_owner(*submitter);
    wake_jobs_on(pod.owner, 0ms);
  }

  [[nodiscard]] bool synced(std::string_view ns) const {
    return caches_.synced(ns) && jobs.synced(ns) && submitters_.synced(ns) &&
           submitter_pods_.synced(ns);
  }

  [[nodiscard]] plan::job::Observed observe(const ray::Job& job) const {
    const kube::Key submitter{job.meta.key.ns, job.stem()};
    plan::job::Observed observed{
        .cluster = caches_.cluster(job.owner),
        .pods = caches_.pods_of(job.owner),
        .own_clusters = caches_.clusters_of(ray::jobs, job.meta.key),
        .service = caches_.owners_service(
            {job.meta.key.ns, ray::owners_head_service_name(job.meta.key.name)}),
        .submitter = submitters_.find(submitter),
        .submitter_pods = submitter_pods_.owned_by(submitter)};
    if (job.owner != submitter) {
      observed.submitter_pods.append_range(submitter_pods_.owned_by(job.owner));
    }
    return observed;
  }

  void record_write(const kube::Resource& kind, base::JsonView reply) {
    if (kind == ray::jobs) return jobs.record_write(reply);
    if (kind == ray::batch_jobs) return submitters_.record_write(reply);
    if (kind == kube::pods) return submitter_pods_.record_write(reply);
    caches_.record_write(kind, reply);
  }

  io::Task<> reconcile(kube::Key key) {
    if (!synced(key.ns)) co_return runner.enqueue(key, sync_poll);
    const auto job = jobs.find(key);
    if (!job) {
      memories_.erase(key);
      co_return;
    }
    plan::job::Observed observed = observe(*job);
    observed.memory = std::move(memories_[key].memory);
    const base::Time now = io::wall_time();
    plan::job::Plan plan = plan::job::plan(*job, settings_, observed, now);
    if (plan.memory.attempt != observed.memory.attempt) memories_[key].token.clear();
    memories_[key].memory = std::move(plan.memory);
    if (plan.wake) runner.enqueue(key, *plan.wake - now + 1ms);
    const bool succeeded = co_await apply(*job, std::move(plan));
    runner.count_pass(succeeded);
  }

  io::Task<bool> apply(const ray::Job& job, plan::job::Plan plan) {
    const kube::Key& key = job.meta.key;
    Applier applier(api_, std::bind_front(&State::record_write, this), job.meta);
    if (plan.status) {
      const auto written = co_await applier.write_status(ray::jobs, plan.status->to_json());
      if (!written) co_return retry_status(runner, key, written.error());
    }
    for (plan::Event& event : plan.events) events_.send(ray::jobs, job.meta, std::move(event));
    plan::job::Memory& memory = memories_[key].memory;
    if (plan.question) {
      memory.asking = true;
      tasks_.spawn(ask(key, memory.attempt, std::move(*plan.question)));
    }
    if (plan.actions.empty()) {
      if (job.status.is_finished() && !job.has_finalizer() && !plan.wake) memories_.erase(key);
      co_return true;
    }
    const std::vector<plan::Outcome> outcomes = co_await applier.apply(plan.actions);
    if (co_await io::cancelled()) co_return false;
    for (plan::Event& event : remember(memory, plan.actions, outcomes, io::wall_time())) {
      events_.send(ray::jobs, job.meta, std::move(event));
    }
    // A write to a watched kind has woken the job through the caches already.
    const bool failed = std::ranges::any_of(outcomes, &plan::Outcome::failed);
    const bool unseen = std::ranges::any_of(plan.actions, [](const plan::Action& action) {
      return action.resource == kube::secrets || action.verb == plan::Action::Verb::ensure ||
             action.verb == plan::Action::Verb::read_log;
    });
    runner.enqueue(key, failed || unseen ? 0ms : stale_retry);
    co_return !failed;
  }

  // Outside any pass, so a dashboard that hangs holds up nothing else.
  io::Task<> ask(kube::Key key, std::string attempt, ray::Question question) {
    const auto is_current = [&] {
      const auto found = memories_.find(key);
      return found != memories_.end() && found->second.memory.attempt == attempt;
    };
    if (!is_current()) co_return;
    std::string token = memories_[key].token;
    const bool suspect = memories_[key].memory.silent_since.has_value();
    ray::Answer answer = co_await inquirer_.ask(key.ns, question, token, suspect);
    if (!is_current()) co_return;
    memories_[key].token = std::move(token);
    remember(memories_[key].memory, std::move(question), std::move(answer), io::wall_time());
    runner.enqueue(key);
  }

  struct Kept {
    plan::job::Memory memory;
    std::string token;
  };

  client::Api& api_;
  EventSender& events_;
  Caches& caches_;
  ray::Settings settings_;
  Inquirer& inquirer_;
  const std::string of_jobs_ = std::format("{}={}", ray::label::origin_kind, ray::jobs.kind);
  Informer<ray::SubmitterJob> submitters_;
  Informer<ray::SubmitterPod> submitter_pods_;
  std::map<kube::Key, Kept> memories_;
  io::TaskGroup tasks_;
};

JobController::JobController(client::Api& api, EventSender& events, Inquirer& inquirer,
                             ClusterController& clusters, ray::Settings settings,
                             const std::vector<std::string>& namespaces, std::size_t concurrency)
    : state_(std::make_unique<State>(api, events, inquirer, clusters.caches(), std::move(settings),
                                     namespaces, concurrency)) {
  clusters.also_tell(std::bind_front(&State::wake_jobs_on, state_.get()));
  clusters.find_jobs_with(std::bind_front(&State::find_open_job, state_.get()));
}

JobController::~JobController() = default;

io::Task<> JobController::run() { return state_->run(); }

void JobController::for_each_job(const std::function<void(const ray::Job&)>& visit) const {
  state_->jobs.for_each(std::ref(visit));
}

Runner& JobController::runner() const { return state_->runner; }

}  // namespace rayway::controller
