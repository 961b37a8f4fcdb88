#include "checks/live/census.hpp"

#include "checks/live/start_line.hpp"
#include "kube/injection.hpp"
#include "ray/names.hpp"
#include "ray/pod.hpp"

namespace rayway::checks::live {
namespace {

using base::JsonView;

Role role_of(JsonView pod) {
  const JsonView labels = pod["metadata"]["labels"];
  const std::string_view type = labels[ray::label::node_type].text();
  if (type == "head") return Role::head;
  if (type == "worker") return Role::worker;
  if (type == "redis-cleanup") return Role::cleanup;
  const JsonView env = kube::first_container(pod["spec"])["env"];
  if (kube::controller_of(pod)["kind"].text() == "Job" &&
      (labels[ray::label::origin_kind].text() == ray::jobs.kind ||
       env.find("name", "RAY_JOB_SUBMISSION_ID").present())) {
    return Role::submitter;
  }
  const StartLine start(pod["spec"]);
  if (!start.found()) return Role::other;
  return start.is_head() ? Role::head : Role::worker;
}

std::string owner_of(JsonView pod, Role role, const std::string& ns) {
  const JsonView labels = pod["metadata"]["labels"];
  const JsonView controller = kube::controller_of(pod);
  const std::string_view kind = controller["kind"].text();
  const std::string name = controller["name"].string();
  if (role == Role::submitter) return subject_of(ray::jobs.kind, {ns, name});
  // A ReplicaSet has its Deployment's name and a hash.
  if (kind == "ReplicaSet") return subject_of("Deployment", {ns, name.substr(0, name.rfind('-'))});
  if (kind != "StatefulSet" && labels[ray::label::cluster].present()) {
    return subject_of(ray::clusters.kind, {ns, labels[ray::label::cluster].string()});
  }
  return kind.empty() ? "" : subject_of(kind, {ns, name});
}

// Without what differs between pods that are held up by the same thing.
std::string in_general(std::string message, const ray::Pod& pod) {
  for (const std::string& own : {pod.name(), pod.meta.uid}) {
    if (const auto at = message.find(own); at != std::string::npos) message.erase(at, own.size());
  }
  std::erase_if(message, [](char letter) { return letter >= '0' && letter <= '9'; });
  return message;
}

std::string signature_of(JsonView object, const ray::Pod& pod) {
  std::string text = pod.group + '\n' + pod.obstacle.reason + (pod.meta.terminating ? "-" : "+");
  text += pod.obstacle.reason == "Unknown" ? "" : in_general(pod.obstacle.message, pod);
  for (const JsonView container : object["spec"]["containers"].items()) {
    text.append(container["image"].text()).append(base::to_text(container["resources"].value()));
    for (const JsonView variable : container["env"].items()) {
      // Webhooks give each pod of a multi-host group values of its own.
      if (pod.replica_name.empty()) text += in_general(variable["value"].string(), pod);
    }
  }
  for (const JsonView status : object["status"]["containerStatuses"].items()) {
    text += status["imageID"].text();
    for (const std::string_view state : {"state", "lastState"}) {
      text += base::to_text(status[state]["terminated"]["exitCode"].value());
      text += status[state]["terminated"]["reason"].text();
    }
  }
  return text;
}

json::value sample_of(JsonView pod) {
  json::value sample = detach(pod);
  sample.as_object()["apiVersion"] = "v1";
  sample.as_object()["kind"] = "Pod";
  return sample;
}

}  // namespace

void Census::add(JsonView pod) {
  const ray::Pod facts = ray::Pod::read(pod);
  if (!seen_.insert(facts.name()).second) return;
  PodSet set{.role = role_of(pod), .ready = facts.ready, .obstacle = facts.obstacle};
  set.owner = owner_of(pod, set.role, snapshot_.ns);
  // Each head has a dashboard and workers of its own.
  const std::string signature = set.owner + static_cast<char>(set.role) +
                                (set.role == Role::head ? facts.name() : signature_of(pod, facts));
  const auto place = places_.find(signature);
  if (place == places_.end()) {
    if (places_.size() == max_pod_sets) {
      snapshot_.unread["pods"] =
          "they are of more than " + std::to_string(max_pod_sets) + " sorts; the rest are left out";
      return;
    }
    places_.emplace(signature, snapshot_.pods.size());
    set.sample = sample_of(pod);
    snapshot_.pods.push_back(std::move(set));
    return;
  }
  PodSet& alike = snapshot_.pods[place->second];
  ++alike.count;
  if (snapshot_.age(pod) > snapshot_.age(alike.pod()) &&
      subject_of(alike.pod()) != snapshot_.subject) {
    alike.sample = sample_of(pod);
    alike.obstacle = facts.obstacle;
  }
}

}  // namespace rayway::checks::live
