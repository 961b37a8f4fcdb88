#include "route/kubernetes_route.hpp"

#include <algorithm>
#include <format>

#include "base/encoding.hpp"
#include "base/token.hpp"
#include "kube/api_error.hpp"
#include "ray/service/claims.hpp"

namespace rayway::route {
namespace {

using base::JsonView;
using Kind = ray::TokenSource::Kind;
using State = Route::State;

constexpr std::size_t max_encoded_value_size = 256UZ * 1024;

// Nothing if it takes a Secret.
std::optional<base::Result<std::string>> token_at_hand(const ray::TokenSource& source) {
  if (source.kind == Kind::none) return std::string();
  if (source.kind == Kind::literal) return base::parse_token(source.literal, "RAY_AUTH_TOKEN");
  if (source.kind != Kind::unknown) return std::nullopt;
  return base::invalid(
      "the head wants a token that the gateway cannot find; set RAY_AUTH_TOKEN in the env of the "
      "head's container, with a secretKeyRef");
}

// The API server's refusal names the user: `... User "system:serviceaccount:NS:NAME" cannot ...`.
std::string binding_subject(std::string_view refusal) {
  constexpr std::string_view lead = "User \"";
  constexpr std::string_view account = "system:serviceaccount:";
  if (!refusal.contains(lead)) return "--serviceaccount=GATEWAY_NAMESPACE:GATEWAY_ACCOUNT";
  const std::string_view rest = refusal.substr(refusal.find(lead) + lead.size());
  const std::string_view user = rest.substr(0, rest.find('"'));
  return user.starts_with(account) ? std::format("--serviceaccount={}", user.substr(account.size()))
                                   : std::format("--user={}", user);
}

std::string explain(const kube::Key& secret, const base::Error& error) {
  if (kube::is_not_found(error)) {
    return std::format("Secret {} does not exist; create it", secret.text());
  }
  return std::format(
      "the gateway may not get Secret {0}/{1}; grant that with: kubectl -n {0} create role "
      "rayway-gateway-{1} --verb=get --resource=secrets --resource-name={1} && kubectl -n {0} "
      "create rolebinding rayway-gateway-{1} --role=rayway-gateway-{1} {2}",
      secret.ns, secret.name, binding_subject(error.message));
}

base::Result<std::string> value_in(const kube::Key& secret, const base::Result<json::value>& reply,
                                   std::string_view key) {
  if (!reply) return base::invalid(explain(secret, reply.error()));
  const std::string_view encoded = JsonView(*reply)["data"][key].text();
  if (encoded.size() > max_encoded_value_size) {
    return base::invalid(std::format("the key {} of Secret {} is too large; keep it under {} KiB",
                                     key, secret.text(), max_encoded_value_size / 4 * 3 / 1024));
  }
  std::string value = base::from_base64(encoded).value_or("");
  if (!value.empty()) return value;
  return base::invalid(std::format("Secret {} has no key {}; add it", secret.text(), key));
}

base::Result<std::string> token_in(const kube::Key& secret, const base::Result<json::value>& reply,
                                   const ray::TokenSource& source) {
  auto value = value_in(secret, reply, source.key);
  if (!value) return value;
  // Of a file, Ray reads the first line.
  if (source.kind == Kind::secret_file) value->resize(std::min(value->size(), value->find('\n')));
  return base::parse_token(*value, "Secret " + secret.text());
}

base::Result<std::optional<HeadTls>> tls_in(const kube::Key& secret,
                                            const base::Result<json::value>& reply) {
  HeadTls tls;
  for (const auto& [key, part] :
       {std::pair("ca.crt", &tls.authorities), std::pair("tls.crt", &tls.certificate),
        std::pair("tls.key", &tls.key)}) {
    auto value = value_in(secret, reply, key);
    if (!value) return std::unexpected(value.error());
    *part = std::move(*value);
  }
  return tls;
}

// KubeRay knows nothing of the record: it starts a sleeping cluster, and leaves the record there.
bool is_asleep(const ClusterFacts& cluster, const HeadFacts* head) {
  if (!cluster.asleep_since) return false;
  return head != nullptr ? head->created <= *cluster.asleep_since : cluster.fault.empty();
}

Route outline(const ClusterFacts& cluster, const HeadFacts* head) {
  Route route{.cluster = cluster.meta.key,
              .exposes_gcs = cluster.exposes_gcs,
              .public_serve = cluster.public_serve,
              .sleep_mark = cluster.may_sleep ? ray::claim_mark(cluster.meta.uid) : ""};
  if (cluster.suspended) {
    route.state = State::suspended;
  } else if (is_asleep(cluster, head)) {
    route.asleep = true;
    route.detail = "it was asleep, and is being woken";
  } else if (head == nullptr) {
    route.state = cluster.fault.empty() ? State::starting : State::unusable;
    route.detail = cluster.fault.empty() ? cluster.progress : cluster.fault;
  } else if (!head->serves()) {
    route.detail = head->progress;
  } else {
    route.state = State::serving;
    route.host = head->ip;
    route.incarnation = head->incarnation;
    std::ranges::transform(head->ports, cluster.ports, route.ports.begin(),
                           [](std::uint16_t own, std::uint16_t spec) { return own ? own : spec; });
  }
  return route;
}

}  // namespace

const HeadFacts* choose_head(const ClusterFacts& cluster,
                             std::span<const std::shared_ptr<const HeadFacts>> pods) {
  const auto rank = [](const HeadFacts& pod) {
    return std::tuple(pod.meta.terminating, !pod.serves(), pod.created);
  };
  const HeadFacts* chosen = nullptr;
  for (const auto& pod : pods) {
    if (pod->meta.controller_uid != cluster.meta.uid) continue;
    if (chosen == nullptr || rank(*pod) < rank(*chosen)) chosen = pod.get();
  }
  return chosen;
}

bool KubernetesRoute::observe(const ClusterFacts& cluster, const HeadFacts* head,
                              base::Instant now) {
  const bool lives = head != nullptr && !head->meta.terminating;
  const ray::HeadAccess& access = lives ? head->access : cluster.access;
  const bool is_new = std::exchange(uid_, cluster.meta.uid) != cluster.meta.uid;
  const std::string& named = cluster.tls_secret.empty() ? access.tls_secret : cluster.tls_secret;
  const std::string tls_secret = access.tls == false ? "" : named;
  const bool other_token = is_new || token_source_ != access.token;
  const bool other_tls = is_new || tls_secret_ != tls_secret;
  if (other_token) token_ = token_at_hand(access.token);
  if (other_tls) tls_.reset();
  if (other_token || other_tls) ++revision_;
  token_source_ = access.token;
  tls_secret_ = tls_secret;
  if (tls_secret.empty() && access.tls == true) {
    tls_ =
        base::invalid(std::format("the head runs Ray's TLS; name a Secret with ca.crt, tls.crt and "
                                  "tls.key in the annotation {}",
                                  ray::annotation::gateway_tls_secret));
  } else if (tls_secret.empty()) {
    tls_.emplace();
  }

  const bool served = route_.state == State::serving;
  route_ = outline(cluster, head);
  const std::string incarnation = lives ? head->incarnation : "";
  const bool other_head = std::exchange(head_, incarnation) != incarnation && lives;
  const bool changed = other_token || other_tls || other_head;
  if (changed) changed_at_ = now;
  return changed || (!served && route_.state == State::serving && lacks_secret());
}

const std::string& KubernetesRoute::secret(Use use) const {
  return use == Use::token ? token_source_.secret : tls_secret_;
}

void KubernetesRoute::take(Use use, std::uint64_t revision,
                           const base::Result<json::value>& reply) {
  if (revision != revision_) return;
  if (!reply && !kube::is_not_found(reply.error()) && !kube::is_forbidden(reply.error())) return;
  const kube::Key key{route_.cluster.ns, secret(use)};
  if (use == Use::token) {
    token_ = token_in(key, reply, token_source_);
  } else {
    tls_ = tls_in(key, reply);
  }
}

bool KubernetesRoute::lacks_secret() const {
  return (!token_source_.secret.empty() && !(token_ && *token_)) ||
         (!tls_secret_.empty() && !(tls_ && *tls_));
}

std::string KubernetesRoute::secret_fault() const {
  if (token_ && !*token_) return token_->error().message;
  return tls_ && !*tls_ ? tls_->error().message : "";
}

Route KubernetesRoute::route(base::Instant now) const {
  Route route = route_;
  if (token_) route.token = token_->value_or("");
  if (tls_) route.tls = tls_->value_or(std::nullopt);
  std::string fault = secret_fault();
  // Until there is a head, the operator may not have got to the Secret and the grant.
  if (head_.empty() || route.state == State::suspended || (fault.empty() && !lacks_secret())) {
    return route;
  }
  if (!fault.empty() && (!lacks_secret() || now >= grace_ends())) {
    route.state = State::unusable;
    route.detail = std::move(fault);
  } else if (route.state == State::serving) {
    route.state = State::starting;
    route.detail = "the gateway is waiting to read the head's Secrets";
  }
  route.host.clear();
  route.incarnation.clear();
  return route;
}

}  // namespace rayway::route
