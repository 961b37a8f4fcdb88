#include <format>

#include "kube/container.hpp"
#include "ray/features.hpp"
#include "ray/gcs_store.hpp"
#include "ray/scripts.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::string_view store_volume = "gcs-storage";
constexpr std::string_view store_path = "/data/gcs";
constexpr std::string_view options_field = "spec.gcsFaultToleranceOptions";
constexpr std::string_view pod_field = "spec.headGroupSpec.template.spec";

void add_redis(const PodDraft& draft) {
  base::object_at(draft.metadata(), "annotations")[storage_namespace_annotation] =
      storage_namespace(draft.cluster, draft.spec);
  add_redis_variables(draft.ray_container(), draft.cluster, draft.spec);
  kube::append_env(draft.ray_container(), redis_wait_variable, wait_for_redis_script());
}

void add_rocksdb(const PodDraft& draft) {
  json::object& container = draft.ray_container();
  kube::append_env(container, "RAY_gcs_storage", "rocksdb");
  kube::append_env(container, "RAY_gcs_storage_path", store_path);
  kube::default_mount(
      draft.pod_spec(), container, store_path,
      {{"name", store_volume},
       {"persistentVolumeClaim", {{"claimName", store_claim_name(draft.cluster, draft.spec)}}}});
  const JsonView folder = draft.spec["gcsFaultToleranceOptions"]["storage"]["subPath"];
  if (folder.present()) {
    base::array_at(container, "volumeMounts").back().as_object()["subPath"] = folder.value();
  }
}

class Rules {
 public:
  Rules(const Subject& subject, Problems& problems)
      : subject_(subject),
        problems_(problems),
        head_(subject.spec.head()),
        options_(subject.spec["gcsFaultToleranceOptions"]) {}

  void check() const {
    const std::string use_name = std::format("move it to {}.redisUsername", options_field);
    refuse_variable("REDIS_USERNAME", use_name);
    refuse_param("redis-username", use_name);
    const GcsStore store = gcs_store(subject_.cluster, subject_.spec);
    if (store == GcsStore::memory) {
      refuse_variable(
          redis_address_variable,
          std::format("move it to {}.redisAddress, which turns fault tolerance on", options_field));
    }
    if (options_.present()) check_one_spelling();
    if (store == GcsStore::redis) check_redis();
    if (store == GcsStore::rocksdb) check_rocksdb();
  }

 private:
  void refuse_variable(std::string_view name, std::string message) const {
    problems_.refuse_if(head_.ray_container()["env"].find("name", name).present(),
                        std::format("{}.containers[0].env[{}]", pod_field, name),
                        std::move(message));
  }

  void refuse_param(std::string_view name, std::string message) const {
    problems_.refuse_if(!head_.start_param(name).text().empty(),
                        std::format("spec.headGroupSpec.rayStartParams.{}", name),
                        std::move(message));
  }

  void refuse_annotation(std::string_view key, bool wrong, std::string message) const {
    problems_.refuse_if(wrong && !subject_.cluster.annotation(key).empty(),
                        std::format("metadata.annotations[{}]", key), std::move(message));
  }

  void refuse_option(bool wrong, std::string_view key, std::string message) const {
    problems_.refuse_if(wrong, std::format("{}.{}", options_field, key), std::move(message));
  }

  void check_one_spelling() const {
    const auto instead = [](std::string_view key) {
      return std::format("cannot be combined with gcsFaultToleranceOptions; use its {}", key);
    };
    refuse_annotation(annotation::fault_tolerance, true,
                      "cannot be combined with gcsFaultToleranceOptions; remove it");
    refuse_annotation(storage_namespace_annotation, true, instead("externalStorageNamespace"));
    refuse_param("redis-password", instead("redisPassword"));
    refuse_variable("REDIS_PASSWORD", instead("redisPassword"));
    refuse_variable(redis_address_variable, instead("redisAddress"));
  }

  void check_redis() const {
    refuse_option(options_["storage"].present(), "storage",
                  "only the backend rocksdb uses it; remove it or set that backend");
    for (const std::string_view key : {"redisUsername", "redisPassword"}) {
      refuse_option(!options_[key]["value"].text().empty() && options_[key]["valueFrom"].present(),
                    key, "has both value and valueFrom; keep one");
    }
  }

  void check_rocksdb() const {
    refuse_option(!subject_.settings.allow_embedded_storage, "backend",
                  "rocksdb needs the feature gate GCSFaultToleranceEmbeddedStorage; turn it on");
    for (const std::string_view key :
         {"redisAddress", "redisUsername", "redisPassword", "externalStorageNamespace"}) {
      refuse_option(options_[key].present() && options_[key].value() != "", key,
                    "the backend rocksdb uses no Redis; remove it");
    }
    const JsonView storage = options_["storage"];
    refuse_option(!storage["claimName"].text().empty() &&
                      (storage["size"].present() || storage["storageClassName"].present() ||
                       !storage["accessModes"].items().empty()),
                  "storage.claimName",
                  "names a claim of your own; remove size, storageClassName and accessModes");
    for (const std::string_view name : {"RAY_gcs_storage", "RAY_gcs_storage_path"}) {
      refuse_variable(name, "the operator sets it; remove it");
    }
    problems_.refuse_if(
        head_.pod_spec()["volumes"].find("name", store_volume).present() ||
            head_.ray_container()["volumeMounts"].find("mountPath", store_path).present(),
        std::format("{}.volumes", pod_field),
        std::format("the operator mounts the volume {} at {}; rename or move yours", store_volume,
                    store_path));
  }

  const Subject& subject_;
  Problems& problems_;
  const Group& head_;
  JsonView options_;
};

}  // namespace

void add_fault_tolerance(const PodDraft& draft) {
  const GcsStore store = gcs_store(draft.cluster, draft.spec);
  if (draft.is_head()) {
    base::object_at(draft.metadata(), "annotations")[annotation::fault_tolerance] =
        store == GcsStore::memory ? "false" : "true";
    if (store == GcsStore::redis) add_redis(draft);
    if (store == GcsStore::rocksdb) add_rocksdb(draft);
  } else if (store != GcsStore::memory) {
    // By default a raylet ends a minute after it loses its GCS.
    kube::default_env(draft.ray_container(), "RAY_gcs_rpc_server_reconnect_timeout_s", "600");
  }
}

void check_fault_tolerance(const Subject& subject, Problems& problems) {
  Rules(subject, problems).check();
}

}  // namespace rayway::ray
