#include <format>
#include <map>

#include "base/text.hpp"
#include "checks/live/logs.hpp"
#include "checks/live/rules.hpp"
#include "checks/live/start_line.hpp"
#include "checks/live/verdicts.hpp"
#include "ray/image.hpp"

// What the pods really run.
namespace rayway::checks::live {
namespace {

using base::JsonView;

std::string image_of(const PodSet& set) {
  return StartLine(set.spec()).container()["image"].string();
}

// Anybody else's image named "ray" may have version numbers of its own.
std::string ray_in_tag(std::string_view image) {
  return image.contains("rayproject/") ? ray::Image::read(image).release : "";
}

void check_head(const Snapshot& snapshot, const PodSet& head, Verdicts& verdicts) {
  const std::string tagged = ray_in_tag(image_of(head));
  if (!head.runtime) {
    if (head.ready && !tagged.empty()) {
      verdicts.pass("Versions", std::format("Ray {}, by the tag of the head's image", tagged));
    }
    return;
  }
  verdicts.pass("Versions", std::format("Ray {} on Python {}, says the head's dashboard",
                                        head.runtime->ray, head.runtime->python));
  const JsonView cluster = snapshot.find(head.owner);
  const std::string_view declared = cluster["spec"]["rayVersion"].text();
  const auto version = ray::Version::parse(declared);
  if (!version || version == ray::Version::parse(head.runtime->ray)) return;
  verdicts.add(cluster, {&rule::running_version_differs,
                         std::format("declares rayVersion {}, and its head runs Ray {} (image {}).",
                                     declared, head.runtime->ray, image_of(head)),
                         std::format("Set spec.rayVersion to \"{}\", or run an image with Ray {}.",
                                     head.runtime->ray, declared)});
}

// Ray gives the cluster's versions, then the worker's, each on a line of its own.
std::string reported_mismatch(std::string_view log) {
  const auto at = log.rfind("Version mismatch: The cluster was started with");
  if (at == std::string_view::npos) return {};
  std::vector<std::string> values;
  for (const std::string_view line : base::split(log.substr(at, 500), '\n')) {
    const auto words = base::split(base::trim(line), ' ');
    if (words.size() == 2 && (words[0] == "Ray:" || words[0] == "Python:")) {
      values.emplace_back(words[1]);
    }
  }
  if (values.size() < 4) return "runs another Ray or Python than its head.";
  return std::format("runs Ray {} on Python {}, and its head Ray {} on Python {}.", values[2],
                     values[3], values[0], values[1]);
}

void check_worker(const Snapshot& snapshot, const PodSet& worker, Verdicts& verdicts) {
  const PodSet* head = head_of(snapshot, worker);
  const std::string_view name = StartLine(worker.spec()).container()["name"].text();
  std::string text = reported_mismatch(worker.log(name));
  if (text.empty() && !worker.ready) text = reported_mismatch(worker.log(previous_log(name)));
  if (text.empty() && head != nullptr) {
    const std::string own = ray_in_tag(image_of(worker));
    const std::string heads = head->runtime ? head->runtime->ray : ray_in_tag(image_of(*head));
    if (!own.empty() && !heads.empty() && own != heads) {
      text = std::format("has an image of Ray {}, and its head runs Ray {}.", own, heads);
    }
  }
  if (text.empty()) return;
  verdicts.add(worker, {&rule::worker_version_mismatch, text,
                        std::format("Give it the head's image{}, and delete these pods.",
                                    head != nullptr ? ", " + image_of(*head) : "")});
}

void check_builds(const Snapshot& snapshot, Verdicts& verdicts) {
  std::map<std::string, std::pair<const PodSet*, std::string_view>> first_by_image;
  for (const PodSet& set : snapshot.pods) {
    const std::string_view name = StartLine(set.spec()).container()["name"].text();
    const std::string_view id =
        set.pod()["status"]["containerStatuses"].find("name", name)["imageID"].text();
    // An image that was loaded, not pulled, has an id of another sort.
    if (!set.is_ray() || set.has_ended() || set.is_terminating() || !id.contains('@')) continue;
    const std::string_view digest = id.substr(id.find('@'));
    const auto [other, its_digest] =
        first_by_image.try_emplace(image_of(set), &set, digest).first->second;
    if (its_digest == digest) continue;
    verdicts.add(
        set, {&rule::image_builds_differ,
              std::format("runs another build of {} than pod {}.", image_of(set), other->name()),
              "Name the image by its digest, or by a tag that is never pushed again."});
  }
}

void check_forking(const PodSet& set, Verdicts& verdicts) {
  if (StartLine(set.spec()).variable("GRPC_ENABLE_FORK_SUPPORT") == "0") return;
  for (const auto& [name, log] : set.logs) {
    std::string line = last_line_with(log, {"next_worker->state == KICKED"});
    if (line.empty()) {
      line = last_line_with(log,
                            {"SpecificServer startup failed", "Starting Ray client server failed"});
    }
    if (line.empty()) continue;
    verdicts.add(set, {&rule::client_server_fork,
                       "shows that the server of a Ray Client session died as it started." +
                           quote("Log", line),
                       "Set GRPC_ENABLE_FORK_SUPPORT=0 in the head's environment. If every session "
                       "fails, compare the client's Ray and Python with the cluster's.",
                       {},
                       "fork"});
    return;
  }
}

void check_address_family(const PodSet& head, Verdicts& verdicts) {
  const JsonView status = head.pod()["status"];
  if (!status["podIP"].text().contains(':') || status["podIPs"].items().size() > 1 ||
      head.runtime || StartLine(head.spec()).flag("dashboard-host") != "0.0.0.0") {
    return;
  }
  verdicts.add(head, {&rule::dashboard_ipv4_only,
                      "has only an IPv6 address, and its dashboard listens on 0.0.0.0.",
                      "Pass Rayway's operator --ip-family=IPv6 and delete the pods. Or start the "
                      "head with --dashboard-host=::, and each node with "
                      "--node-ip-address set to its pod's address."});
}

}  // namespace

void check_versions(const Snapshot& snapshot, Verdicts& verdicts) {
  for (const PodSet& set : snapshot.pods) {
    if (set.is_terminating()) continue;
    if (set.role == Role::head) {
      check_head(snapshot, set, verdicts);
      check_address_family(set, verdicts);
    }
    if (set.role == Role::worker) check_worker(snapshot, set, verdicts);
    check_forking(set, verdicts);
  }
  check_builds(snapshot, verdicts);
}

}  // namespace rayway::checks::live
