#include "client/dashboard.hpp"

#include <gtest/gtest.h>

namespace rayway::client {
namespace {

TEST(Dashboard, RefusesASmallReplyThatWouldMakeAHugeTree) {
  http::Response reply;
  reply.status = 200;
  reply.body = "[0,0]";
  EXPECT_EQ(read_json(reply).value().as_array().size(), 2);

  reply.body = "[0";
  for (int i = 0; i < 4'000'000; ++i) reply.body += ",0";
  reply.body += "]";
  const auto tree = read_json(reply);
  ASSERT_FALSE(tree);
  EXPECT_EQ(tree.error().message, "its reply is too large");
}

}  // namespace
}  // namespace rayway::client
