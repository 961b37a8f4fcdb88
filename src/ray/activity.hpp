#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/result.hpp"

namespace rayway::ray {

struct Activity {
  // One thing that uses the cluster, as a noun phrase. Empty if nothing does.
  std::string user;
  // Changes when a driver or a job ends, which shows those that ran between two looks.
  std::string history;

  static Activity read(const json::object& details);
  [[nodiscard]] json::object to_json() const;
};

// Finds a cluster's activity in its dashboard's replies, and stops at the first user. A reply that
// is partial or strange is an error, never a sign of idleness.
class ActivitySurvey {
 public:
  // What to GET next; nothing once `activity` is known.
  [[nodiscard]] std::optional<std::string_view> next_target() const;
  base::Result<> take(const json::value& reply);
  [[nodiscard]] const Activity& activity() const { return activity_; }

 private:
  // Jobs come before drivers, and those before what they leave behind, so work that passes from
  // one to the next during a survey is still seen.
  enum class Step : std::uint8_t { submissions, drivers, actors, placement_groups, serve, done };

  base::Result<> take_jobs(base::JsonView list);
  base::Result<> take_drivers(base::JsonView components);
  base::Result<> take_actors(base::JsonView reply);
  base::Result<> take_placement_groups(base::JsonView reply);
  base::Result<> take_applications(base::JsonView details);

  Step step_ = Step::submissions;
  bool runs_serve_ = false;
  Activity activity_;
};

}  // namespace rayway::ray
