#include "ray/activity.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/text.hpp"
#include "ray/job/status.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

constexpr std::size_t max_name_size = 80;

// In the order of `Step`.
constexpr auto targets = std::to_array<std::string_view>({
    "/api/jobs/",
    "/api/component_activities",
    "/api/v0/actors?limit=10000&filter_keys=state&filter_predicates=!%3D&filter_values=DEAD",
    "/api/v0/placement_groups?limit=1&filter_keys=state&filter_predicates=!%3D"
    "&filter_values=REMOVED",
    "/api/serve/applications/",
});

// The namespaces of the detached actors that Ray Data, Train and LLM leave behind.
constexpr auto library_namespaces = std::to_array<std::string_view>({
    "_dataset_stats_actor",
    "_dataset_stats_summary_actor",
    "AutoscalingRequester",
    "AutoscalingCoordinator",
    "ActorLocationTracker",
    "DataUsageCollectionActor",
    "ray_data_shuffle_disk",
    "_train_state_actor",
    "llm_batch_telemetry",
    "llm_serve_telemetry",
});

// Serve's replicas are not among them.
bool is_serve_itself(JsonView actor) {
  const std::string_view name = actor["name"].text();
  return actor["ray_namespace"].text() == "serve" &&
         (name.starts_with("SERVE_CONTROLLER_ACTOR") || name.starts_with("SERVE_PROXY_ACTOR"));
}

bool is_rays_own(JsonView actor) {
  const std::string_view ns = actor["ray_namespace"].text();
  return is_serve_itself(actor) || ns.starts_with("_ray_internal_") ||
         std::ranges::contains(library_namespaces, ns);
}

// A head is not trusted, and the name ends up in the cluster's status.
std::string named(std::string_view noun, std::string_view name, std::string_view fallback = "") {
  return std::format(
      "{} {}", noun,
      base::printable(base::abbreviate(name.empty() ? fallback : name, max_name_size)));
}

std::unexpected<base::Error> strange() { return base::invalid("its reply is not Ray's"); }

// Ray cuts a table short before it filters it, and says so only by these counts.
base::Result<> check_complete(JsonView table) {
  const auto total = table["total"].integer();
  const auto read = table["num_after_truncation"].integer();
  if (!total || !read || !table["result"].value().is_array()) return strange();
  if (*read < *total || table["num_filtered"].integer() > std::ssize(table["result"].items()) ||
      !table["partial_failure_warning"].text().empty()) {
    return base::invalid("Ray lists only a part of them");
  }
  return {};
}

}  // namespace

Activity Activity::read(const json::object& details) {
  const json::value tree = details;
  return {JsonView(tree)["user"].string(), JsonView(tree)["history"].string()};
}

json::object Activity::to_json() const { return {{"user", user}, {"history", history}}; }

std::optional<std::string_view> ActivitySurvey::next_target() const {
  // Asking about Serve makes the dashboard start a driver, which a head without Serve is spared.
  if (!activity_.user.empty() || step_ == Step::done || (step_ == Step::serve && !runs_serve_)) {
    return std::nullopt;
  }
  return targets.at(std::to_underlying(step_));
}

base::Result<> ActivitySurvey::take(const json::value& reply) {
  switch (std::exchange(step_, static_cast<Step>(std::to_underlying(step_) + 1))) {
    case Step::submissions:
      return take_jobs(reply);
    case Step::drivers:
      return take_drivers(reply);
    case Step::actors:
      return take_actors(reply);
    case Step::placement_groups:
      return take_placement_groups(reply);
    default:
      return take_applications(reply);
  }
}

base::Result<> ActivitySurvey::take_jobs(JsonView list) {
  if (!list.value().is_array()) return strange();
  std::int64_t last_end = 0;
  for (const JsonView job : list.items()) {
    if (!ray_state::is_final(job["status"].text())) {
      activity_.user = named(job["type"].text() == "DRIVER" ? "driver" : "job",
                             job["submission_id"].text(), job["job_id"].text());
      break;
    }
    last_end = std::max(last_end, job["end_time"].integer().value_or(0));
  }
  activity_.history = std::to_string(last_end);
  return {};
}

// This finds the drivers that a finished job has left running. Ray leaves out its own, and adds
// what RAY_CLUSTER_ACTIVITY_HOOK reports.
base::Result<> ActivitySurvey::take_drivers(JsonView components) {
  if (!components["driver"].present()) return strange();
  for (const auto& [name, component] : components.members()) {
    const std::string_view state = JsonView(component)["is_active"].text();
    if (state == "ACTIVE") {
      activity_.user = name == "driver" ? "a driver" : named("component", name);
      return {};
    }
    if (state != "INACTIVE") return base::invalid(named("Ray cannot tell the state of", name));
  }
  const json::value& last_end = components["driver"]["last_activity_at"].value();
  if (last_end.is_number()) activity_.history += " " + base::to_text(last_end);
  return {};
}

base::Result<> ActivitySurvey::take_actors(JsonView reply) {
  const JsonView table = reply["data"]["result"];
  for (const JsonView actor : table["result"].items()) {
    runs_serve_ = runs_serve_ || is_serve_itself(actor);
    if (is_rays_own(actor)) continue;
    activity_.user = named("actor", actor["name"].text(), actor["class_name"].text());
    return {};
  }
  return check_complete(table);
}

base::Result<> ActivitySurvey::take_placement_groups(JsonView reply) {
  const JsonView table = reply["data"]["result"];
  const JsonView group = table["result"].at(0);
  if (!group.present()) return check_complete(table);
  activity_.user =
      named("placement group", group["name"].text(), group["placement_group_id"].text());
  return {};
}

// One that is scaled to zero has no actor.
base::Result<> ActivitySurvey::take_applications(JsonView details) {
  const JsonView applications = details["applications"];
  if (!applications.value().is_object()) return strange();
  if (!applications.members().empty()) {
    activity_.user = named("Serve application", applications.members().begin()->key());
  }
  return {};
}

}  // namespace rayway::ray
