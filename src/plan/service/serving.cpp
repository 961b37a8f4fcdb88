#include <algorithm>
#include <cmath>
#include <format>

#include "plan/service/policies.hpp"
#include "ray/names.hpp"
#include "ray/service/config.hpp"

namespace rayway::plan::service {
namespace {

using namespace std::chrono_literals;

// Each question costs a head that is starting some of its CPU.
constexpr base::Duration eager_poll = 200ms;
constexpr base::Duration eager_time = 60s;
constexpr base::Duration usual_poll = 2s;
constexpr base::Duration resend_pause = 2s;
// Serve also answers a passing fault of its own with a refusal.
constexpr int tolerated_refusals = 1;
constexpr base::Duration refusal_pause = 30s;
// One slow reply must not take a service's only endpoint away.
constexpr int tolerated_misses = 2;

struct Config {
  Config(std::string_view written, int capacity)
      : text(written),
        declared(ray::ServeConfig::parse(text).value_or(ray::ServeConfig())),
        body(declared.tree.empty() ? "" : declared.body(capacity)) {}

  std::string_view text;
  ray::ServeConfig declared;
  // Empty if there is no config to keep.
  std::string body;
};

class Deployer {
 public:
  Deployer(Pass& pass, ray::ServeClusterStatus& side, const ray::Cluster& cluster)
      : pass_(pass),
        side_(side),
        cluster_(cluster),
        head_(find_head()),
        talk_(find_talk()),
        saved_(cluster.annotation(ray::annotation::serve_config)),
        wanted_(follows_spec(pass, side) ? pass.spec["serveConfigV2"].text() : saved_,
                side.capacity),
        refused_(!wanted_.body.empty() && talk_.refused_config == wanted_.body),
        config_(refused_ ? fallback() : wanted_) {}

  Standing run() {
    Standing standing = talk_.head.empty() ? without_head() : with_head();
    standing.has_proxy = has_proxy();
    return standing;
  }

 private:
  // Anyone can give a pod the labels of a head; the token goes only to one that the cluster owns.
  [[nodiscard]] bool is_live(const ray::Pod& pod) const {
    return pod.meta.controller_uid == cluster_.meta.uid && !pod.meta.terminating && !pod.dead;
  }

  [[nodiscard]] const ray::Pod* find_head() const {
    const auto found = std::ranges::find_if(pass_.observed.pods, [&](const auto& pod) {
      return pod->type == ray::NodeType::head && is_live(*pod);
    });
    return found != pass_.observed.pods.end() ? found->get() : nullptr;
  }

  [[nodiscard]] Config fallback() const {
    return {saved_ != wanted_.text ? saved_ : "", side_.capacity};
  }

  // It has no `head` while there is none to ask.
  Talk& find_talk() {
    Talk& talk = pass_.plan.memory.talks[cluster_.meta.uid];
    const bool ready = head_ != nullptr && head_->ready;
    const std::string run = ready ? std::format("{}/{}", head_->meta.uid, head_->ray_started) : "";
    if (talk.head != run) talk = {.head = run, .began = pass_.now};
    return talk;
  }

  [[nodiscard]] bool has_proxy() const {
    return std::ranges::any_of(pass_.observed.pods, [&](const auto& pod) {
      return is_live(*pod) && pod->ready && pod->marked_to_serve;
    });
  }

  [[nodiscard]] bool excludes_head() const {
    return pass_.spec["excludeHeadPodFromServeSvc"].is_true();
  }

  [[nodiscard]] std::string about(std::string_view text) const {
    return std::format("RayCluster {}: {}", side_.name, text);
  }

  Standing with_head() {
    if (talk_.report) side_.applications = talk_.report->applications;
    label_head(!excludes_head() && wanted_label());
    save_config();
    note_unknown_config();
    const std::optional<Breakage> breakage = find_breakage();
    if (refused_) pass_.unapplied.push_back(describe_refusal());
    const Standing standing{.wait = breakage ? breakage->message : find_wait(),
                            .breakage = breakage,
                            .settled = is_settled()};
    ask(standing);
    return standing;
  }

  Standing without_head() {
    side_.applications.clear();
    std::string wait = "the head pod is not made yet";
    const kube::Condition* const ready = cluster_.status.conditions.find(ray::condition::ready);
    if (head_ != nullptr) {
      label_head(false);
      wait = "the head pod " + head_->obstacle.message;
    } else if (ready != nullptr && ready->status != "True") {
      wait = ready->message;
    }
    return {about(wait), lost("its head pod is gone or not ready")};
  }

  // Before it has traffic, a new cluster may take its time, and try again.
  [[nodiscard]] std::optional<Breakage> lost(std::string_view why) const {
    if (side_.traffic == 0) return std::nullopt;
    return Breakage{"NewClusterLost", about(why)};
  }

  [[nodiscard]] bool wanted_label() const {
    if (!talk_.proxy_misses) return head_->marked_to_serve;
    return *talk_.proxy_misses <= (head_->marked_to_serve ? tolerated_misses : 0);
  }

  void label_head(bool serves) {
    if (head_->marked_to_serve == serves) return;
    pass_.patch(kube::pods, head_->meta,
                {{"metadata", {{"labels", {{ray::label::serve, serves ? "true" : "false"}}}}}},
                "HeadPodServeLabel");
  }

  // Once the spec has moved on, only this copy can bring back a lost head's applications, or
  // change their capacity. Without upgrades the spec never does.
  void save_config() {
    const bool needed = pass_.spec.strategy(pass_.settings) != ray::Strategy::none;
    const std::string_view kept = needed || pass_.is_upgrading() ? config_.text : "";
    if (refused_ || kept == saved_ || (!kept.empty() && !is_deployed())) return;
    const json::value value = kept.empty() ? json::value() : json::value(kept);
    pass_.patch(ray::clusters, cluster_.meta,
                {{"metadata", {{"annotations", {{ray::annotation::serve_config, value}}}}}});
  }

  // Of a cluster that was taken over in the middle of an upgrade.
  void note_unknown_config() {
    const bool unknown = saved_.empty() && !follows_spec(pass_, side_);
    if (!unknown || !talk_.report || talk_.report->capacity >= side_.capacity) return;
    pass_.unapplied.push_back(about(std::format(
        "Serve stays at {}% of its replicas, since its config is not known; edit the spec back to "
        "that cluster's",
        talk_.report->capacity)));
  }

  [[nodiscard]] std::string describe_refusal() const {
    return about("Serve refused serveConfigV2: " + talk_.refusal);
  }

  [[nodiscard]] bool was_taken() const {
    return talk_.report && talk_.config == config_.body && talk_.send_failure.empty();
  }

  [[nodiscard]] bool has_all_applications() const {
    return std::ranges::all_of(config_.declared.applications, [&](const std::string& name) {
      return talk_.report->applications.contains(name);
    });
  }

  // Whether the report is about the config.
  [[nodiscard]] bool is_deployed() const {
    if (config_.body.empty()) return talk_.report.has_value();
    return was_taken() && has_all_applications() &&
           std::abs(talk_.report->capacity - config_.declared.capacity(side_.capacity)) < 0.01;
  }

  [[nodiscard]] bool is_settled() const {
    return is_deployed() && has_proxy() &&
           std::ranges::none_of(talk_.report->applications, [](const auto& entry) {
             return entry.second.state == ray::serve_state::deploying;
           });
  }

  [[nodiscard]] std::string describe(const std::string& name, const ray::Application& app) const {
    std::string_view message = app.message;
    for (const auto& [deployment, health] : app.deployments) {
      if (health.state != "HEALTHY" && !health.message.empty()) message = health.message;
    }
    return about(std::format("the application {} is {}{}{}", name, app.state,
                             message.empty() ? "" : ": ", message));
  }

  [[nodiscard]] std::optional<Breakage> find_breakage() const {
    if (refused_ && talk_.refusals > tolerated_refusals) {
      return Breakage{"ConfigRefused", describe_refusal()};
    }
    // An operator that has just started must not hide a failure by deploying again.
    const bool deployed_before = talk_.report && talk_.config.empty() && config_.text == saved_;
    if (!deployed_before && !was_taken()) return std::nullopt;
    for (const auto& [name, app] : talk_.report->applications) {
      if (app.state == ray::serve_state::deploy_failed) {
        return Breakage{"DeployFailed", describe(name, app)};
      }
      if (app.state == ray::serve_state::unhealthy && side_.traffic > 0) {
        return Breakage{"ServeUnhealthy", describe(name, app)};
      }
    }
    return has_all_applications() ? std::nullopt : lost("Serve has lost an application");
  }

  [[nodiscard]] std::string find_wait() const {
    if (refused_) return describe_refusal();
    if (!talk_.send_failure.empty())
      return about("Serve did not take the config: " + talk_.send_failure);
    if (!talk_.silence.empty()) return about("the dashboard does not answer: " + talk_.silence);
    if (!is_deployed()) return about("Serve is taking the config");
    if (talk_.report->applications.empty()) return about("serveConfigV2 declares no application");
    for (const auto& [name, app] : talk_.report->applications) {
      if (app.state != ray::serve_state::running) return describe(name, app);
    }
    if (has_proxy()) return "";
    return about(excludes_head()
                     ? "no worker has a Serve proxy that is ready; a worker has one only "
                       "if replicas run on it"
                     : "no Serve proxy is ready on the container port `serve`");
  }

  // The config that is due to be sent, if any.
  std::string_view choose_config(const Standing& standing) {
    const bool is_being_rejected = standing.breakage && pass_.is_upgrading() &&
                                   &side_ == &pass_.status.pending && follows_spec(pass_, side_);
    if (!talk_.report || is_being_rejected) return "";
    if (!is_deployed()) {
      const bool is_new = talk_.config != config_.body && !refused_;
      const bool due = is_new || pass_.has_come(talk_.sent_at + resend_pause);
      return due ? std::string_view(config_.body) : "";
    }
    const base::Duration pause = talk_.refusals > tolerated_refusals ? refusal_pause : resend_pause;
    return refused_ && pass_.has_come(talk_.sent_at + pause) ? std::string_view(wanted_.body) : "";
  }

  void ask(const Standing& standing) {
    if (talk_.asking) return;
    const std::string_view config = choose_config(standing);
    const bool eager = !standing.wait.empty() && !refused_ && talk_.silence.empty() &&
                       pass_.now < std::max(talk_.began, talk_.sent_at) + eager_time;
    if (config.empty() && !pass_.has_come(talk_.answered_at + (eager ? eager_poll : usual_poll)))
      return;
    const ray::ClusterSpec spec(cluster_);
    pass_.plan.questions.push_back(
        {.cluster_name = side_.name,
         .cluster = cluster_.meta.uid,
         .head = talk_.head,
         .ip = head_->ip,
         .proxied_pod = pass_.settings.use_api_proxy ? head_->name() : "",
         .dashboard_port = ray::dashboard_port.of(spec.head()),
         .proxy_port = excludes_head() ? 0 : ray::serve_port_of(spec.head()),
         .token = ray::HeadAccess::expect(cluster_, spec).token,
         .config = std::string(config)});
  }

  Pass& pass_;
  ray::ServeClusterStatus& side_;
  const ray::Cluster& cluster_;
  const ray::Pod* const head_;
  Talk& talk_;
  const std::string_view saved_;
  const Config wanted_;
  const bool refused_;
  // What Serve should have: while it refuses the wanted one, the last that it took.
  const Config config_;
};

}  // namespace

Standing plan_serving(Pass& pass, ray::ServeClusterStatus& side) {
  const ray::Cluster* const cluster = pass.cluster_of(side);
  if (cluster == nullptr) {
    if (side.traffic == 0) return {std::format("RayCluster {} is not made yet", side.name)};
    const std::string message = std::format("RayCluster {} was deleted", side.name);
    return {message, Breakage{"NewClusterLost", message}};
  }
  if (!side.cluster.says_the_same(cluster->status)) side.cluster = cluster->status;
  return Deployer(pass, side, *cluster).run();
}

}  // namespace rayway::plan::service
