#include "checks/live/path.hpp"

#include <algorithm>
#include <format>

#include "checks/live/logs.hpp"
#include "checks/live/rules.hpp"
#include "checks/selector.hpp"
#include "ray/head_access.hpp"
#include "ray/wait_container.hpp"

namespace rayway::checks::live {
namespace {

using base::JsonView;
using namespace std::chrono_literals;

using TokenKind = ray::TokenSource::Kind;

// Long enough for a cached DNS miss to expire, and for the next try.
constexpr auto usual_wait = 45s;

const Phrases gcs_failures{"Failed to connect to GCS", "Unable to connect to GCS",
                           "Failed to get cluster ID", "Still waiting for GCS"};
const Phrases token_failures{"InvalidAuthToken", "AuthenticationError", "UNAUTHENTICATED"};
const Phrases tls_failures{"Handshake failed", "WRONG_VERSION_NUMBER", "not in peer certificate",
                           "CERTIFICATE_VERIFY_FAILED"};

}  // namespace

Path::Path(const Snapshot& snapshot, const PodSet& worker, Destination to, Verdicts& verdicts)
    : snapshot_(snapshot),
      verdicts_(verdicts),
      worker_(worker),
      head_(head_of(snapshot, worker)),
      to_(std::move(to)),
      service_(snapshot.find(to_.subject())),
      log_(start_up_log(worker)),
      held_(worker.obstacle.reason == ray::waiting_for_head),
      stuck_(held_ || has_any(log_, gcs_failures) || has_any(log_, token_failures)) {}

void Path::walk() const {
  // These are faults even while no worker happens to be waiting.
  Diagnosis found = first_of({&Path::service, &Path::domain, &Path::port});
  if (!found && stuck_) {
    found = first_of({&Path::publication, &Path::policy, &Path::head, &Path::token, &Path::tls,
                      &Path::mesh, &Path::transport});
  }
  if (found) {
    verdicts_.add(worker_, std::move(*found));
  } else if (worker_.ready && service_.present()) {
    verdicts_.pass("Head's address", to_.text());
  }
}

Diagnosis Path::first_of(std::initializer_list<Diagnosis (Path::*)() const> steps) const {
  for (const auto step : steps) {
    if (auto found = (this->*step)()) return found;
  }
  return {};
}

Verdict Path::fails(const Rule& rule, std::string_view step, std::string_view why,
                    std::string fix) const {
  return {&rule,
          std::format("cannot reach its head at {}, at step {}: {}", to_.text(), step, why),
          std::move(fix),
          {},
          to_.text()};
}

Verdict Path::waits(std::string text, std::string fix) {
  return {&rule::worker_waits_for_head,
          std::move(text),
          std::move(fix),
          {},
          std::string(ray::waiting_for_head)};
}

Diagnosis Path::head() const {
  const bool elsewhere = !to_.service || to_.service->ns != snapshot_.ns || !service_.present() ||
                         service_["spec"]["selector"].members().empty();
  if (head_ == nullptr && !elsewhere && !worker_.owner.starts_with("RayCluster ") &&
      std::ranges::none_of(snapshot_.pods, [&](const PodSet& set) {
        return has_labels(set.labels(), service_["spec"]["selector"]);
      })) {
    return fails(rule::head_service_empty, "endpoints",
                 std::format("{} selects {}, which no pod matches.", to_.subject(),
                             base::to_text(service_["spec"]["selector"].value())),
                 "Start the head, or make the Service's selector agree with its labels.");
  }
  const bool awaited = head_ != nullptr ? !head_->ready || verdicts_.explains(*head_)
                                        : worker_.owner.starts_with("RayCluster ");
  if (!awaited) return {};
  return waits(head_ != nullptr
                   ? std::format("waits for head pod {}, which is not up.", head_->name())
                   : "waits for a head, and there is none.",
               "Nothing here: it joins once the head is up.");
}

Diagnosis Path::token() const {
  const std::string line = last_line_with(log_, token_failures);
  const auto own = ray::HeadAccess::read(worker_.spec()).token;
  const auto wanted = ray::HeadAccess::read(head_ != nullptr ? head_->spec() : JsonView()).token;
  const bool lacks =
      wanted.kind != TokenKind::none && own.kind == TokenKind::none && !is_configured_unseen();
  // Rayway's init container shows no token.
  if (line.empty() && (!lacks || !ray::stuck_step(log_).empty())) return {};
  if (std::string fix = delegation_fix(worker_, line); !fix.empty()) {
    return fails(rule::worker_token_refused, "token", "the head refuses it." + quote("Log", line),
                 std::move(fix));
  }
  return fails(rule::worker_token_refused, "token",
               (lacks ? "the head wants a token, and it has none." : "the head refuses it.") +
                   quote("Log", line),
               std::format("Give it RAY_AUTH_MODE=token and the head's RAY_AUTH_TOKEN{}. If the "
                           "token was changed, restart all pods.",
                           wanted.secret.empty() ? "" : ", from Secret " + wanted.secret));
}

Diagnosis Path::tls() const {
  const std::string line = last_line_with(log_, tls_failures);
  const bool own = ray::HeadAccess::read(worker_.spec()).tls.value_or(false);
  const bool differs = head_ != nullptr && !is_configured_unseen() &&
                       !StartLine(head_->spec()).container()["envFrom"].present() &&
                       own != ray::HeadAccess::read(head_->spec()).tls.value_or(false);
  if (!differs && line.empty()) return {};
  return fails(rule::worker_tls_mismatch, "TLS",
               (differs ? std::format("only the {} has RAY_USE_TLS.", own ? "worker" : "head")
                        : "the handshake fails.") +
                   quote("Log", line),
               "Set RAY_USE_TLS on all pods or on none, with certificates of one authority that "
               "name each pod's address and the head's Service.");
}

Diagnosis Path::mesh() const {
  // A native sidecar is among the init containers, and starts first.
  const auto has = [&](std::string_view name) {
    return worker_.spec()["containers"].find("name", name).present();
  };
  if (!held_ || is_early() || !(has("istio-proxy") || has("linkerd-proxy"))) return {};
  return Verdict{&rule::worker_behind_mesh,
                 "waits for its head in an init container, which the mesh's proxy does not serve.",
                 "Have the mesh inject native sidecars, or set "
                 "ENABLE_INIT_CONTAINER_INJECTION=false on the operator.",
                 {},
                 std::string(ray::waiting_for_head)};
}

Diagnosis Path::transport() const {
  const std::string step = ray::stuck_step(log_);
  // Only the last step counts in the log of Rayway's init container.
  const std::string_view said = step.empty() ? log_ : step;
  const std::string dns = last_line_with(
      said, {"DNS: ", "DNS resolution failed", "Name or service not known", "errors resolving"});
  const std::string tcp = last_line_with(said, {"TCP: ", "Connection refused", "No route to host"});
  Verdict verdict;
  if (!dns.empty()) {
    verdict =
        fails(rule::worker_dns_failed, "DNS", "the name does not resolve." + quote("Log", dns),
              "Compare the name with the search list in a pod's /etc/resolv.conf. Check "
              "the pod's dnsPolicy, and the operator's CLUSTER_DOMAIN.");
  } else if (!tcp.empty()) {
    verdict = fails(rule::worker_tcp_failed, "TCP", "no connection is made." + quote("Log", tcp),
                    "Check that GCS runs in the head, and that no firewall or policy of the "
                    "network plug-in stands between the nodes.");
  } else if (is_early() && held_) {
    return waits("has not reached its head yet.", "Wait: that can take half a minute.");
  } else {
    verdict = fails(rule::worker_cannot_join, "GCS",
                    "it gets no answer." +
                        quote("Log", step.empty() ? last_line_with(log_, gcs_failures) : step),
                    service_.present()
                        ? "Run `rayway doctor " + to_.text() + "` from a pod on the worker's node."
                        : "Run `rayway doctor " + to_.text() +
                              "` to see what answers. Behind an ingress, use `rayway join`.");
  }
  if (is_early()) verdict.severity = Severity::warning;
  return verdict;
}

bool Path::is_configured_unseen() const {
  return StartLine(worker_.spec()).container()["envFrom"].present();
}

bool Path::is_early() const {
  const JsonView ready =
      (head_ != nullptr ? head_->pod() : JsonView())["status"]["conditions"].find(
          "type", "Ready")["lastTransitionTime"];
  return snapshot_.age(worker_.pod()) < usual_wait ||
         (ready.present() && snapshot_.since(ready) < usual_wait);
}

const PodSet* head_of(const Snapshot& snapshot, const PodSet& worker) {
  const bool in_cluster = worker.owner.starts_with("RayCluster ");
  const auto to = in_cluster ? std::nullopt : head_destination(snapshot, worker.spec());
  const JsonView selector = snapshot.find(to ? to->subject() : "")["spec"]["selector"];
  const bool by_service = !selector.members().empty() && to->service->ns == snapshot.ns;
  const PodSet* best = nullptr;
  for (const PodSet& set : snapshot.pods) {
    if (set.role != Role::head || set.is_terminating()) continue;
    const bool own =
        in_cluster ? set.owner == worker.owner : by_service && has_labels(set.labels(), selector);
    if (own && (best == nullptr || best->has_ended() || set.ready)) best = &set;
  }
  return best;
}

void check_joining(const Snapshot& snapshot, Verdicts& verdicts) {
  for (const PodSet& set : snapshot.pods) {
    if (set.role != Role::worker || set.is_terminating() || verdicts.explains(set)) continue;
    if (auto to = head_destination(snapshot, set.spec())) {
      Path(snapshot, set, std::move(*to), verdicts).walk();
    }
  }
}

}  // namespace rayway::checks::live
