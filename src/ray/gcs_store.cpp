#include "ray/gcs_store.hpp"

#include <algorithm>
#include <array>

#include "kube/container.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view namespace_variable = "RAY_external_storage_namespace";

JsonView options_of(const ClusterSpec& spec) { return spec["gcsFaultToleranceOptions"]; }

JsonView head_variable(const ClusterSpec& spec, std::string_view name) {
  return spec.head().ray_container()["env"].find("name", name)["value"];
}

void add_credential(json::object& container, std::string_view name, JsonView credential) {
  if (!credential.present()) return;
  json::object variable(credential.members(), json::storage_ptr());
  variable["name"] = name;
  base::array_at(container, "env").push_back(std::move(variable));
}

}  // namespace

GcsStore gcs_store(const Cluster& cluster, const ClusterSpec& spec) {
  if (options_of(spec)["backend"].text() == "rocksdb") return GcsStore::rocksdb;
  return options_of(spec).present() || cluster.is_annotated_true(annotation::fault_tolerance)
             ? GcsStore::redis
             : GcsStore::memory;
}

std::string storage_namespace(const Cluster& cluster, const ClusterSpec& spec) {
  for (const std::string_view name : {head_variable(spec, namespace_variable).text(),
                                      options_of(spec)["externalStorageNamespace"].text(),
                                      cluster.annotation(storage_namespace_annotation)}) {
    if (!name.empty()) return std::string(name);
  }
  return cluster.meta.uid;
}

bool has_local_redis(const ClusterSpec& spec) {
  std::string_view address = options_of(spec)["redisAddress"].text();
  if (address.empty()) address = head_variable(spec, redis_address_variable).text();
  address.remove_prefix(address.rfind('/') + 1);
  return std::ranges::any_of(std::array{"localhost:", "127.0.0.1:", "[::1]:"},
                             [&](const char* host) { return address.starts_with(host); });
}

void add_redis_variables(json::object& container, const Cluster& cluster, const ClusterSpec& spec) {
  kube::default_env(container, namespace_variable, storage_namespace(cluster, spec));
  const JsonView options = options_of(spec);
  if (!options["redisAddress"].text().empty()) {
    kube::append_env(container, redis_address_variable, options["redisAddress"].text());
  }
  add_credential(container, "REDIS_USERNAME", options["redisUsername"]);
  add_credential(container, "REDIS_PASSWORD", options["redisPassword"]);
}

std::string store_claim_name(const Cluster& cluster, const ClusterSpec& spec) {
  const std::string own = options_of(spec)["storage"]["claimName"].string();
  return own.empty() ? cluster.meta.key.name + "-gcs-pvc" : own;
}

json::object build_store_claim(const Cluster& cluster, const ClusterSpec& spec) {
  const JsonView storage = options_of(spec)["storage"];
  json::object claim = new_child(cluster, volume_claims, store_claim_name(cluster, spec),
                                 {{std::string(label::cluster), cluster.meta.key.name}});
  if (storage["deletionPolicy"].text() == "Retain") {
    base::object_at(claim, "metadata").erase("ownerReferences");
  }
  json::object& body = base::object_at(claim, "spec");
  base::array_at(body, "accessModes") = storage["accessModes"].items();
  if (storage["accessModes"].items().empty()) {
    base::array_at(body, "accessModes").emplace_back("ReadWriteOnce");
  }
  if (storage["storageClassName"].present()) {
    body["storageClassName"] = storage["storageClassName"].value();
  }
  base::object_at(base::object_at(body, "resources"), "requests")["storage"] =
      storage["size"].present() ? storage["size"].value() : json::value("1Gi");
  return claim;
}

}  // namespace rayway::ray
