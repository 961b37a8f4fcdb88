#include "kube/watcher.hpp"

#include <gtest/gtest.h>

#include "kube/api_error.hpp"
#include "kube/framing.hpp"
#include "kube/throttle.hpp"

namespace rayway::kube {
namespace {

using namespace std::chrono_literals;
using Step = Watcher::Step;

Watcher watching_from(std::uint64_t version) {
  Watcher watcher;
  watcher.listed(version, "");
  return watcher;
}

TEST(Watcher, ListsInPagesAndThenWatchesFromTheLatestVersion) {
  Watcher watcher;
  EXPECT_EQ(watcher.next(0).query, "limit=250");
  EXPECT_FALSE(watcher.listed(7, "more"));
  EXPECT_EQ(watcher.next(0).continue_token, "more");
  EXPECT_TRUE(watcher.listed(7, ""));
  EXPECT_TRUE(watcher.advanced(9));
  watcher.watch_ended(60s);
  const auto request = watcher.next(15);
  EXPECT_EQ(request.query,
            "watch=true&allowWatchBookmarks=true&resourceVersion=9&timeoutSeconds=75");
  EXPECT_EQ(request.patience, 85s);
  EXPECT_EQ(request.delay, 0s);
}

TEST(Watcher, RepeatsAFailedPageUnlessItsTokenHasExpired) {
  Watcher watcher;
  watcher.listed(7, "more");
  watcher.failed({.kind = base::ErrorKind::timeout});
  EXPECT_EQ(watcher.next(0).continue_token, "more");
  watcher.failed(read_failure(410, ""));
  EXPECT_EQ(watcher.next(0).step, Step::first_page);
}

TEST(Watcher, RelistsWhenItsVersionHasExpiredOrGoesBackwards) {
  Watcher expired = watching_from(7);
  expired.failed(read_status(json::value{{"code", 410}}));
  EXPECT_EQ(expired.next(0).step, Step::first_page);
  Watcher rewound = watching_from(7);
  EXPECT_FALSE(rewound.advanced(6));
  EXPECT_EQ(rewound.next(0).step, Step::first_page);
}

TEST(Watcher, AfterAnOutageResumesOnlyIfTheServerIsNotBehind) {
  for (const auto& [version, step] : {std::pair(8U, Step::watch), {6U, Step::first_page}}) {
    Watcher watcher = watching_from(7);
    watcher.failed({.kind = base::ErrorKind::io});
    EXPECT_EQ(watcher.next(0).step, Step::probe);
    EXPECT_FALSE(watcher.listed(version, "more"));
    const auto request = watcher.next(0);
    EXPECT_EQ(request.step, step);
    EXPECT_EQ(request.query.contains("resourceVersion=7&"), step == Step::watch);
  }
}

TEST(Watcher, BacksOffFromWatchesThatEndAtOnce) {
  Watcher watcher = watching_from(7);
  for (const auto delay : {200ms, 400ms, 800ms}) {
    watcher.watch_ended(5ms);
    EXPECT_EQ(watcher.next(0).delay, delay);
  }
  watcher.advanced(8);
  watcher.watch_ended(5ms);
  EXPECT_EQ(watcher.next(0).delay, 200ms);
}

TEST(Framing, AListIsCutAtItsItems) {
  const auto list = split_list(R"({"items":[{"a":"}\"]\\"},{"b":[{}]}],"metadata":{"x":{}}})");
  EXPECT_EQ(list.items, (std::vector<std::string_view>{R"({"a":"}\"]\\"})", R"({"b":[{}]})"}));
  EXPECT_EQ(list.envelope, R"({"items":[0,0],"metadata":{"x":{}}})");
  EXPECT_FALSE(base::parse_json(split_list(R"({"items":[{"a":1},{"b":"\)").envelope));
}

TEST(Framing, LinesAreTheSameInPiecesOfAnySize) {
  constexpr std::string_view text = "one\n\nfar too long\ntwo\nunfinished";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    LineSplitter splitter(5);
    std::vector<std::string> lines;
    for (std::size_t at = 0; at < text.size(); at += size) {
      splitter.feed(text.substr(at, size), [&](std::string_view line) {
        lines.emplace_back(line);
        return true;
      });
    }
    EXPECT_EQ(lines, (std::vector<std::string>{"one", "far t", "two"})) << size;
  }
}

TEST(ApiError, ComesFromAStatusOrElseFromTheText) {
  const auto exists = read_failure(409, R"({"reason":"AlreadyExists","message":"taken"})");
  EXPECT_TRUE(is_already_exists(exists));
  EXPECT_FALSE(is_conflict(exists));
  EXPECT_EQ(exists.message, "taken");
  EXPECT_EQ(read_failure(502, "Bad Gateway\n").message, "the server answered 502: Bad Gateway");
}

TEST(Throttle, ABucketAllowsItsBurstAndThenItsRate) {
  TokenBucket bucket(10, 2);
  const base::Instant start;
  for (const auto wait : {0ms, 0ms, 100ms, 200ms}) EXPECT_EQ(bucket.reserve(start), start + wait);
  for (const auto wait : {0ms, 0ms, 100ms}) {
    EXPECT_EQ(bucket.reserve(start + 1h), start + 1h + wait);
  }
}

TEST(Throttle, OnlyAnInvitationToComeBackIsRetried) {
  EXPECT_EQ(retry_delay(429, ""), 1s);
  EXPECT_EQ(retry_delay(429, "86400"), 60s);
  EXPECT_EQ(retry_delay(503, "3"), 3s);
  EXPECT_EQ(retry_delay(503, ""), std::nullopt);
  EXPECT_EQ(retry_delay(500, "3"), std::nullopt);
}

}  // namespace
}  // namespace rayway::kube
