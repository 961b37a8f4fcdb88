#include "gateway/claimant.hpp"

#include "base/encoding.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"
#include "kube/resource.hpp"

namespace rayway::gateway {
namespace {

using namespace std::chrono_literals;

constexpr base::Duration check_interval = 500ms;
constexpr base::Duration write_timeout = 3s;

}  // namespace

Claimant::Claimant(client::Api& api, std::optional<kube::Key> lease, const Directory& directory,
                   Context& context)
    : api_(api),
      lease_(std::move(lease)),
      directory_(directory),
      context_(context),
      replica_(base::to_hex(io::random_bytes(8))) {}

io::Task<> Claimant::run() {
  if (!lease_) context_.visits.fault = "the gateway runs without --drain-lease";
  while (co_await context_.visits.arrival.wait_until(io::now() + check_interval)) {
    ray::ClaimMarks marks = find_marks();
    const bool due = marks != published_ || (!marks.empty() && io::now() >= renewal_);
    if (lease_ && due) co_await publish(std::move(marks));
  }
  if (published_ != ray::ClaimMarks()) co_await io::shield(publish({}));
}

// Both clusters of an upgrade are claimed ahead: this replica may hear of the switch late.
ray::ClaimMarks Claimant::find_marks() {
  using Use = route::ClusterUse;
  const std::map<std::string, Use> uses = directory_.service_clusters();
  ray::ClaimMarks marks = context_.visits.sweep(context_.routes, io::now());
  for (const auto& [cluster, use] : uses) {
    if (use == Use::upgrading) marks.insert(ray::claim_mark(cluster));
  }
  for (const std::string& busy :
       context_.pool.sweep([&](const auto& uid) { return !uses.contains(uid); })) {
    if (uses.at(busy) == Use::replaced) marks.insert(ray::claim_mark(busy));
  }
  return marks;
}

io::Task<> Claimant::publish(ray::ClaimMarks marks) {
  const std::string patch =
      base::to_text(ray::claim_patch(replica_, marks, last_seen_, io::wall_time()));
  renewal_ = io::now() + ray::claim_renewal;
  const bool was_failing = !std::exchange(published_, std::nullopt);
  const auto reply = co_await api_.send_urgently("PATCH", kube::leases.path(*lease_), patch,
                                                 io::now() + write_timeout);
  const bool lasts =
      !reply && (kube::is_forbidden(reply.error()) || kube::is_not_found(reply.error()));
  context_.visits.fault = lasts ? "the gateway cannot patch Lease " + lease_->text() : "";
  if (reply) {
    last_seen_ = *reply;
    published_ = std::move(marks);
  } else if (!was_failing && reply.error().kind != base::ErrorKind::cancelled) {
    io::log::error("cannot claim clusters, so none wakes and an upgrade may cut long requests",
                   {{"lease", lease_->text()},
                    {"error", reply.error().message},
                    {"fix", "create the Lease of --drain-lease, and let the gateway patch it"}});
  }
}

}  // namespace rayway::gateway
