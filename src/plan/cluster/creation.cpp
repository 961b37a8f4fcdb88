#include "plan/cluster/creation.hpp"

#include "plan/cluster/policies.hpp"
#include "ray/pod_builder.hpp"

namespace rayway::plan::cluster {

PodMaker::PodMaker(Pass& pass, const ray::Group& group)
    : pass_(pass), group_(group), subject_("create pods of " + group.name) {}

bool PodMaker::begin_replica() {
  const Failure* failure = pass_.failure_of(subject_);
  if (pass_.hold) return false;
  const bool may_try = pass_.may_try(subject_);
  if (may_try) pass_.holds_epoch = true;
  // After a failure one replica tests the water.
  return may_try && pass_.blocker == nullptr && pass_.has_room() && !(failure != nullptr && pod_);
}

void PodMaker::make(const std::string& name, const json::object& labels) {
  const bool head = group_.type == ray::NodeType::head;
  if (!pod_) {
    pod_ =
        ray::build_pod(pass_.cluster, pass_.spec, group_, pass_.head_service_name, pass_.settings);
    pod_bytes_ = base::to_text(*pod_).size();
    // A worker that is born with the signal costs no second write.
    if (const std::string_view address = published_head(pass_); !head && !address.empty()) {
      base::object_at(base::object_at(*pod_, "metadata"),
                      "annotations")[ray::annotation::head_address] = address;
    }
  }
  json::object pod = *pod_;
  json::object& metadata = base::object_at(pod, "metadata");
  metadata["name"] = name;
  for (const auto& [key, value] : labels) base::object_at(metadata, "labels")[key] = value;
  pass_.pod_bytes += pod_bytes_;
  pass_.plan.actions.push_back({.verb = Action::Verb::create,
                                .resource = kube::pods,
                                .name = name,
                                .body = std::move(pod),
                                .noun = head ? head_noun : worker_noun,
                                .subject = subject_});
}

}  // namespace rayway::plan::cluster
