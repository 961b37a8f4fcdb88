#include "kube/work_queue.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace rayway::kube {
namespace {

using namespace std::chrono_literals;

constexpr base::Instant start{1h};
const Key a{"ns", "a"};
const Key b{"ns", "b"};

TEST(WorkQueue, HoldsAKeyOnceAtItsEarliestDeadline) {
  WorkQueue queue;
  queue.add(a, start + 5s);
  queue.add(b, start + 2s);
  queue.add(a, start + 1s);
  queue.add(a, start + 9s);
  EXPECT_EQ(queue.next_due(), start + 1s);
  EXPECT_FALSE(queue.take(start));
  EXPECT_EQ(queue.depth(start + 1s), 1);
  EXPECT_EQ(queue.take(start + 9s), a);
  EXPECT_EQ(queue.take(start + 9s), b);
  queue.finish(a, start + 9s);
  EXPECT_FALSE(queue.next_due());
}

TEST(WorkQueue, HandsABusyKeyOutAgainOnlyWhenFinishedAndBehindThoseThatWaited) {
  WorkQueue queue;
  queue.add(a, start);
  ASSERT_EQ(queue.take(start), a);
  queue.add(a, start);
  EXPECT_FALSE(queue.take(start + 1s));
  queue.add(b, start + 1s);
  queue.finish(a, start + 2s);
  EXPECT_EQ(queue.take(start + 2s), b);
  EXPECT_EQ(queue.take(start + 2s), a);
  queue.add(a, start + 1min);
  queue.finish(a, start + 3s);
  EXPECT_EQ(queue.next_due(), start + 1min);
}

}  // namespace
}  // namespace rayway::kube
