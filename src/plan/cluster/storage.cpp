#include <algorithm>
#include <format>

#include "kube/quantity.hpp"
#include "plan/cluster/children.hpp"
#include "plan/cluster/policies.hpp"
#include "ray/gcs_store.hpp"

namespace rayway::plan::cluster {
namespace {

using base::JsonView;

// The address may also come from a ConfigMap, a Secret or the user's own command.
void check_redis_address(Pass& pass) {
  const JsonView container = pass.spec.head().ray_container();
  if (pass.spec["gcsFaultToleranceOptions"]["redisAddress"].text().empty() &&
      !container["env"].find("name", ray::redis_address_variable).present() &&
      !container["envFrom"].present() && !container["command"].present()) {
    pass.unapplied.emplace_back(
        "spec.gcsFaultToleranceOptions.redisAddress: fault tolerance is on, but no Redis is "
        "named, so the cluster's state ends with its head; give the address");
  }
}

// Of a claim only the size can change, and who owns it: that decides whether it is retained.
void update_claim(Pass& pass, const ray::Child& claim, JsonView wanted) {
  const json::value tree = claim.parsed();
  const JsonView live = JsonView(tree)["spec"];
  for (const std::string_view key : {"storageClassName", "accessModes"}) {
    if (wanted["spec"][key].present() && wanted["spec"][key].value() != live[key].value()) {
      pass.unapplied.push_back(
          std::format("spec.gcsFaultToleranceOptions.storage.{}: PersistentVolumeClaim {} cannot "
                      "change it; delete the claim to start with an empty store",
                      key, claim.meta.key.name));
    }
  }
  const auto patch = [&](std::string_view what, json::object change) {
    base::object_at(change, "metadata")["resourceVersion"] = std::to_string(claim.meta.version);
    Action action = child_action(Action::Verb::patch, ray::volume_claims, claim.meta.key.name,
                                 std::move(change));
    action.subject += what;
    pass.add(std::move(action));
  };
  const JsonView owners = wanted["metadata"]["ownerReferences"];
  const JsonView resources = wanted["spec"]["resources"];
  const auto size = [](JsonView of) {
    return kube::Quantity::read(of["requests"]["storage"]).rounded_up();
  };
  if (owners.present() == claim.meta.controller_uid.empty()) {
    patch(" owner", {{"metadata", {{"ownerReferences", owners.value()}}}});
  } else if (size(resources) > size(live["resources"])) {
    patch(" size", {{"spec", {{"resources", resources.value()}}}});
  }
}

void plan_claim(Pass& pass) {
  if (!pass.spec["gcsFaultToleranceOptions"]["storage"]["claimName"].text().empty()) return;
  const std::string name = ray::store_claim_name(pass.cluster, pass.spec);
  json::object wanted = ray::build_store_claim(pass.cluster, pass.spec);
  const auto found = std::ranges::find_if(pass.observed.claims, [&](const auto& claim) {
    return claim->meta.key.name == name && belongs_to(claim->meta, pass.cluster);
  });
  if (found == pass.observed.claims.end()) {
    // A claim that a user made under this name has no label, and serves as it is.
    ensure(pass, ray::volume_claims, std::move(wanted));
  } else if (!(*found)->meta.terminating) {
    update_claim(pass, **found, json::value(std::move(wanted)));
  }
}

}  // namespace

void plan_storage(Pass& pass) {
  const ray::GcsStore store = ray::gcs_store(pass.cluster, pass.spec);
  if (store == ray::GcsStore::redis) check_redis_address(pass);
  if (store == ray::GcsStore::rocksdb) plan_claim(pass);
}

}  // namespace rayway::plan::cluster
