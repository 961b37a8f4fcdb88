#include "base/backoff.hpp"

#include <gtest/gtest.h>

namespace rayway::base {
namespace {

TEST(Backoff, DoublesUpToItsLimitAndStartsOverWhenReset) {
  Backoff backoff(Duration(100), Duration(500));
  for (const int expected : {100, 200, 400, 500, 500}) EXPECT_EQ(backoff.next(0).count(), expected);
  backoff.reset();
  EXPECT_EQ(backoff.next(0).count(), 100);
}

TEST(Backoff, JitterTakesOffHalfAtMost) {
  EXPECT_EQ(Backoff(Duration(100), Duration(100)).next(50).count(), 50);
  EXPECT_EQ(Backoff(Duration(100), Duration(100)).next(51).count(), 100);
}

}  // namespace
}  // namespace rayway::base
