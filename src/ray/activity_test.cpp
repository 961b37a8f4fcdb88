#include "ray/activity.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <map>
#include <vector>

#include "kube/testing.hpp"

namespace rayway::ray {
namespace {

// By a word of the path.
using Replies = std::map<std::string, std::string>;

std::string table(std::string_view rows, std::string_view counts = "total: 9") {
  return std::format("{{data: {{result: {{result: [{}], num_after_truncation: 9, {}}}}}}}", rows,
                     counts);
}

base::Result<Activity> survey(Replies replies) {
  replies.merge(Replies{{"jobs", "[]"},
                        {"activities", "{driver: {is_active: INACTIVE}}"},
                        {"actors", table("")},
                        {"placement", table("")},
                        {"serve", "{applications: {app: {}}}"}});
  ActivitySurvey survey;
  while (const auto target = survey.next_target()) {
    const auto reply = std::ranges::find_if(
        replies, [&](const auto& each) { return target->contains(each.first); });
    const auto taken = survey.take(kube::testing::yaml(reply->second));
    if (!taken) return std::unexpected(taken.error());
  }
  return Activity::read(survey.activity().to_json());
}

const std::string serve_controller = "{name: SERVE_CONTROLLER_ACTOR, ray_namespace: serve}";

TEST(Activity, IsWhatUsersRunAndNotWhatRayLeavesBehind) {
  const std::vector<std::pair<Replies, std::string>> cases{
      {{}, ""},
      {{{"jobs", "[{status: SUCCEEDED}, {status: FAILED}, {status: STOPPED}]"}}, ""},
      {{{"jobs", "[{status: PENDING, submission_id: s}]"}}, "job s"},
      {{{"jobs", "[{status: RUNNING, type: DRIVER, job_id: '02'}]"}}, "driver 02"},
      {{{"activities", "{driver: {is_active: ACTIVE}}"}}, "a driver"},
      {{{"activities", "{driver: {is_active: INACTIVE}, lab: {is_active: ACTIVE}}"}},
       "component lab"},
      {{{"actors",
         table("{ray_namespace: _dataset_stats_actor}, {ray_namespace: _ray_internal_x}")}},
       ""},
      {{{"actors", table("{ray_namespace: serve, class_name: Mine}")}}, "actor Mine"},
      {{{"actors", table(R"({name: "a\eb"})")}}, "actor a?b"},
      {{{"placement", table("{placement_group_id: ab}")}}, "placement group ab"},
      {{{"actors", table(serve_controller)}}, "Serve application app"},
      {{{"actors", table(serve_controller + ", {name: SERVE_PROXY_ACTOR-1, ray_namespace: serve}")},
        {"serve", "{applications: {}}"}},
       ""},
  };
  for (const auto& [replies, user] : cases) {
    const auto activity = survey(replies);
    ASSERT_TRUE(activity) << activity.error().message;
    EXPECT_EQ(activity->user, user);
  }
}

TEST(Activity, IsUnknownIfAReplyIsStrangeOrPartial) {
  const std::vector<Replies> cases{
      {{"jobs", "{}"}},
      {{"activities", "{}"}},
      {{"activities", "{driver: {is_active: ERROR}}"}},
      {{"actors", "{result: false}"}},
      {{"actors", table("", "total: 10")}},
      {{"actors", table("", "total: 9, num_filtered: 1")}},
      {{"placement", table("", "total: 9, partial_failure_warning: w")}},
      {{"actors", table(serve_controller)}, {"serve", "{}"}},
  };
  for (const Replies& replies : cases) EXPECT_FALSE(survey(replies)) << replies.rbegin()->second;
}

TEST(Activity, ShowsWorkThatCameAndWent) {
  const std::string before = survey({})->history;
  EXPECT_NE(survey({{"jobs", "[{status: SUCCEEDED, end_time: 7}]"}})->history, before);
  EXPECT_NE(
      survey({{"activities", "{driver: {is_active: INACTIVE, last_activity_at: 7.5}}"}})->history,
      before);
}

}  // namespace
}  // namespace rayway::ray
