#include "kube/lease.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kube/resource.hpp"

namespace rayway::kube {

Lease::Lease(Key key, std::string identity, LeaseTiming timing)
    : key_(std::move(key)), identity_(std::move(identity)), timing_(timing) {}

std::string Lease::holder() const {
  return base::JsonView(object_)["spec"]["holderIdentity"].string();
}

void Lease::observe(const json::value& object, base::Instant now) {
  const base::JsonView spec = base::JsonView(object)["spec"];
  const bool changed = spec.value() != base::JsonView(object_)["spec"].value();
  object_ = object;
  // Deleting the object does not stop its holder, who will make it again.
  if (!changed || !exists()) return;
  taken_until_ = base::Instant::min();
  if (holder() == identity_) return;
  leading_until_ = base::Instant::min();
  if (holder().empty()) return;
  const auto seconds = std::clamp<std::int64_t>(spec["leaseDurationSeconds"].integer().value_or(0),
                                                0, std::numeric_limits<std::int32_t>::max());
  taken_until_ = now + std::chrono::seconds(seconds);
}

std::optional<json::value> Lease::claim(base::Instant now, base::Time time) const {
  if (now < taken_until_) return std::nullopt;
  json::object object = base::JsonView(object_).members();
  object["apiVersion"] = leases.api_version;
  object["kind"] = leases.kind;
  if (!exists()) object["metadata"] = {{"namespace", key_.ns}, {"name", key_.name}};
  json::object& spec = base::object_at(object, "spec");
  if (holder() != identity_) {
    const auto transitions = base::JsonView(object_)["spec"]["leaseTransitions"].integer();
    spec["holderIdentity"] = identity_;
    spec["acquireTime"] = base::format_micro_time(time);
    spec["leaseTransitions"] = exists() ? transitions.value_or(0) + 1 : 0;
  }
  spec["leaseDurationSeconds"] = std::chrono::ceil<std::chrono::seconds>(timing_.duration).count();
  spec["renewTime"] = base::format_micro_time(time);
  return object;
}

// Others may have seen the write as early as `asked`, so the term is counted from then.
void Lease::claimed(const json::value& object, base::Instant asked) {
  observe(object, asked);
  if (holder() == identity_) leading_until_ = asked + timing_.renew_deadline;
}

std::optional<json::value> Lease::release(base::Time time) {
  leading_until_ = base::Instant::min();
  if (holder() != identity_) return std::nullopt;
  json::object object = object_.as_object();
  json::object& spec = base::object_at(object, "spec");
  spec["holderIdentity"] = "";
  spec["leaseDurationSeconds"] = 1;
  spec["renewTime"] = base::format_micro_time(time);
  return object;
}

}  // namespace rayway::kube
