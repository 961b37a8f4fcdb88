// GCC misreads the list of one namespace once it has inlined an informer's constructor.
#pragma GCC diagnostic ignored "-Wfree-nonheap-object"

#include "controller/lookout.hpp"

#include <list>
#include <map>
#include <set>

#include "client/informer.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/syntax.hpp"
#include "ray/names.hpp"

namespace rayway::controller {
namespace {

using namespace std::chrono_literals;
using plan::exclusion::Conflict;
using plan::exclusion::Election;
using plan::exclusion::OperatorPod;
using plan::exclusion::Rival;

constexpr kube::Resource config_maps{"v1", "ConfigMap", "configmaps"};
// Leases lapse, and failed reads mend, without an event.
constexpr base::Duration recheck_interval = 2s;
constexpr base::Duration review_life = 15s;
constexpr base::Duration review_timeout = 5s;
constexpr std::size_t max_reviews = 200;

// The objects in every namespace, or if that is forbidden, in those of `nearby` where it is not.
template <class T>
class Sightings {
 public:
  Sightings(client::Api& api, kube::Resource resource, std::string labels, std::string fields,
            io::Signal& changed)
      : api_(api),
        resource_(resource),
        labels_(std::move(labels)),
        fields_(std::move(fields)),
        changed_(changed) {}

  io::Task<> run(std::set<std::string> nearby) {
    co_await follow("");
    if (co_await io::cancelled()) co_return;
    io::log::info("May not look for KubeRay in every namespace",
                  {{"resource", resource_.plural}, {"selector", labels_ + fields_}});
    io::TaskGroup scopes;
    expected_ = nearby.size();
    for (const std::string& ns : nearby) scopes.spawn(follow_nearby(ns));
    changed_.notify();
    co_await scopes.join();
  }

  [[nodiscard]] std::optional<std::string> waiting_for() const {
    std::size_t synced = 0;
    for (const auto& informer : informers_) {
      const auto error = informer.last_error();
      if (informer.synced()) {
        ++synced;
      } else if (error) {
        return error->message;
      }
    }
    if (synced == expected_) return std::nullopt;
    return "looking for KubeRay";
  }

  void copy_to(std::vector<T>& all) const {
    for (const auto& informer : informers_) {
      informer.for_each([&](const T& object) { all.push_back(object); });
    }
  }

 private:
  // Until cancelled or forbidden.
  io::Task<> follow(std::string ns) {
    io::TaskGroup watch;
    const auto informer = informers_.emplace(
        informers_.end(), api_, resource_, std::vector<std::string>(1, ns), labels_, T::read,
        [this](const T*, const T*) { changed_.notify(); },
        client::WatchOptions{.fields = fields_,
                             .on_progress = [this] { notice_progress(); },
                             .logs_failures = true});
    watches_[&*informer] = &watch;
    watch.spawn(informer->run());
    co_await watch.join();
    watches_.erase(&*informer);
    informers_.erase(informer);
  }

  io::Task<> follow_nearby(std::string ns) {
    co_await follow(ns);
    if (co_await io::cancelled()) co_return;
    io::log::warn("Cannot look for KubeRay in a namespace",
                  {{"resource", resource_.plural},
                   {"namespace", ns},
                   {"fix", "grant list and watch on it to the operator's service account"}});
    --expected_;
    changed_.notify();
  }

  void notice_progress() {
    for (const auto& [informer, watch] : watches_) {
      const auto error = informer->last_error();
      if (error && kube::is_forbidden(*error)) watch->cancel();
    }
    changed_.notify();
  }

  client::Api& api_;
  kube::Resource resource_;
  std::string labels_;
  std::string fields_;
  io::Signal& changed_;
  std::list<client::Informer<T>> informers_;
  std::map<const client::Informer<T>*, io::TaskGroup*> watches_;
  std::size_t expected_ = 1;
};

}  // namespace

class Lookout::State {
 public:
  State(client::Api& api, plan::exclusion::Remit ours, std::vector<std::string> ignored)
      : api_(api),
        ours_(std::move(ours)),
        ignored_(std::move(ignored)),
        // KubeRay's chart sets both labels, and its Kustomize manifests the first.
        by_component_(api, kube::pods,
                      "app.kubernetes.io/component=kuberay-operator,!ray.io/cluster", "", sighted_),
        by_name_(api, kube::pods, "app.kubernetes.io/name=kuberay-operator,!ray.io/cluster", "",
                 sighted_),
        elections_(api, kube::leases, "", "metadata.name=" + std::string(ray::lease_name),
                   sighted_) {}

  io::Task<> run() {
    std::set<std::string> nearby(ours_.namespaces.begin(), ours_.namespaces.end());
    if (!ours_.lease_namespace.empty()) nearby.insert(ours_.lease_namespace);
    io::TaskGroup watches;
    watches.spawn(by_component_.run(nearby));
    watches.spawn(by_name_.run(nearby));
    watches.spawn(elections_.run(nearby));
    base::Instant due = base::Instant::max();
    while (co_await sighted_.wait_until(due)) {
      due = base::Instant::max();
      if (waiting_for()) continue;
      const std::vector<Rival> rivals = co_await find_rivals();
      std::erase_if(reviews_, [](const auto& entry) { return entry.second.expires < io::now(); });
      std::vector<Conflict> conflicts;
      for (const Rival& rival : rivals) {
        auto conflict = plan::exclusion::find_conflict(ours_, rival);
        if (!conflict) continue;
        due = io::now() + recheck_interval;
        if (co_await narrow(*conflict, rival.account)) conflicts.push_back(std::move(*conflict));
      }
      if (co_await io::cancelled()) break;
      conclude(conflicts);
    }
    watches.cancel();
    co_await watches.join();
  }

  [[nodiscard]] std::optional<std::string> waiting_for() const {
    return by_component_.waiting_for().or_else([&] { return by_name_.waiting_for(); }).or_else([&] {
      return elections_.waiting_for();
    });
  }

  bool has_looked = false;
  std::optional<std::string> objection;
  std::set<std::string> contested;
  io::Signal concluded;

 private:
  using Known = std::map<std::string, Rival>;
  enum class Right : std::uint8_t { unknown, granted, denied };
  struct Review {
    Right right = Right::unknown;
    base::Instant expires;
  };

  [[nodiscard]] bool is_ignored(const kube::Key& key) const {
    return std::ranges::contains(ignored_, key.ns);
  }

  io::Task<Rival> examine(OperatorPod pod) {
    base::Result<json::value> config_map;
    if (!pod.config_map.empty()) {
      config_map = co_await api_.get(config_maps.path({pod.meta.key.ns, pod.config_map}));
    }
    co_return plan::exclusion::rival_in(pod, config_map);
  }

  // An empty `ns` means every namespace.
  io::Task<Right> may_act(kube::Key account, std::string ns) {
    const std::string id = account.text() + "/" + ns;
    if (!reviews_.contains(id)) {
      const std::pair<std::string, std::string> request =
          plan::exclusion::rights_review(account, ns);
      const auto reply = co_await api_.send_urgently("POST", request.first, request.second,
                                                     io::now() + review_timeout);
      Review& review = reviews_[id];
      review.expires = io::now() + review_life;
      if (reply) {
        const bool allowed = base::JsonView(*reply)["status"]["allowed"].is_true();
        review.right = allowed ? Right::granted : Right::denied;
      }
    }
    co_return reviews_[id].right;
  }

  // Anybody can give a pod KubeRay's labels, so it counts only where it has KubeRay's rights, or
  // may have. False if that is nowhere.
  io::Task<bool> narrow(Conflict& conflict, kube::Key account) {
    if (account.name.empty()) co_return true;
    const Right everywhere = co_await may_act(account, "");
    if (everywhere == Right::granted) co_return true;
    if (everywhere == Right::unknown && conflict.namespaces.empty()) co_return true;
    std::vector<std::string> claimed = std::exchange(conflict.namespaces, {});
    if (claimed.empty()) claimed.push_back(account.ns);
    claimed.resize(std::min(claimed.size(), max_reviews));
    for (const std::string& ns : claimed) {
      const Right right = co_await may_act(account, ns);
      if (right != Right::denied) conflict.namespaces.push_back(ns);
    }
    co_return !conflict.namespaces.empty();
  }

  // A pod without KubeRay's labels is looked for beside its Lease.
  io::Task<std::optional<Rival>> examine_holder(kube::Key name) {
    if (!kube::is_dns_subdomain(name.name)) co_return std::nullopt;
    const auto pod = co_await api_.get(kube::pods.path(name));
    if (!pod) co_return std::nullopt;
    co_return co_await examine(OperatorPod::read(*pod));
  }

  // KubeRay reads its settings once, so what has been learnt of a pod is kept while it lives.
  io::Task<std::vector<Rival>> find_rivals() {
    std::vector<OperatorPod> pods;
    by_component_.copy_to(pods);
    by_name_.copy_to(pods);
    std::vector<Election> elections;
    elections_.copy_to(elections);

    Known known;
    std::vector<Rival> rivals;
    for (const OperatorPod& pod : pods) {
      // Under KubeRay's chart, this operator has KubeRay's labels.
      if (pod.finished || pod.meta.key.name == host_ || known.contains(pod.meta.uid)) continue;
      if (!knows(pod.meta.uid)) known_[pod.meta.uid] = co_await examine(pod);
      rivals.push_back(known[pod.meta.uid] = known_[pod.meta.uid]);
    }
    for (const Election& election : elections) {
      const kube::Key holder{election.meta.key.ns, election.host};
      if (holder.name.empty() || !election.is_held(io::wall_time()) || is_ignored(holder) ||
          holder.ns == ours_.lease_namespace) {
        continue;
      }
      const auto is_holder = [&](const OperatorPod& pod) {
        return !pod.finished && pod.meta.key.name == holder.name;
      };
      if (std::ranges::any_of(pods, is_holder)) continue;
      const std::string id = holder.text();
      if (!knows(id)) {
        auto pod = co_await examine_holder(holder);
        known_[id] = plan::exclusion::holder_of(election, std::move(pod));
      }
      rivals.push_back(known[id] = known_[id]);
    }
    known_ = std::move(known);
    std::erase_if(rivals, [&](const Rival& rival) { return is_ignored(rival.name); });
    co_return rivals;
  }

  [[nodiscard]] bool knows(const std::string& id) const {
    const auto found = known_.find(id);
    return found != known_.end() && found->second.has_pod && found->second.remit.has_value();
  }

  void conclude(const std::vector<Conflict>& conflicts) {
    objection.reset();
    contested.clear();
    std::set<std::string> said;
    for (const Conflict& conflict : conflicts) {
      contested.insert(conflict.namespaces.begin(), conflict.namespaces.end());
      const std::string message = conflict.refusal();
      if (said.insert(message).second && !said_.contains(message)) io::log::error(message);
      const auto is_contested = [&](const std::string& ns) { return contested.contains(ns); };
      const bool none_left =
          !ours_.namespaces.empty() && std::ranges::all_of(ours_.namespaces, is_contested);
      if (conflict.namespaces.empty() || none_left) objection = message;
    }
    if (said.empty() && !said_.empty()) io::log::info("No KubeRay is in the way any more");
    said_ = std::move(said);
    has_looked = true;
    concluded.notify();
  }

  client::Api& api_;
  const plan::exclusion::Remit ours_;
  const std::vector<std::string> ignored_;
  const std::string host_ = io::host_name();
  io::Signal sighted_;
  Sightings<OperatorPod> by_component_;
  Sightings<OperatorPod> by_name_;
  Sightings<Election> elections_;
  // By a pod's uid, or a holder's namespace and host.
  Known known_;
  std::map<std::string, Review> reviews_;
  std::set<std::string> said_;
};

Lookout::Lookout(client::Api& api, plan::exclusion::Remit ours, std::vector<std::string> ignored)
    : state_(std::make_unique<State>(api, std::move(ours), std::move(ignored))) {}

Lookout::~Lookout() = default;

io::Task<> Lookout::run() { return state_->run(); }

std::optional<std::string> Lookout::waiting_for() const {
  if (state_->has_looked) return std::nullopt;
  return state_->waiting_for().value_or("looking for KubeRay");
}

const std::set<std::string>& Lookout::contested() const { return state_->contested; }

const std::optional<std::string>& Lookout::objection() const { return state_->objection; }

io::Task<bool> Lookout::until_clear() {
  while (!state_->has_looked || state_->objection) {
    if (!co_await state_->concluded.wait()) co_return false;
  }
  co_return !co_await io::cancelled();
}

io::Task<bool> Lookout::until_objection() {
  while (!state_->objection) {
    if (!co_await state_->concluded.wait()) co_return false;
  }
  co_return true;
}

}  // namespace rayway::controller
