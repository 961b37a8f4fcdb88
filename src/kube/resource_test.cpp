#include "kube/resource.hpp"

#include <gtest/gtest.h>

namespace rayway::kube {
namespace {

TEST(Resource, PathsFollowTheGroupAndTheNamespace) {
  EXPECT_EQ(pods.path(""), "/api/v1/pods");
  EXPECT_EQ(pods.path("team"), "/api/v1/namespaces/team/pods");
  EXPECT_EQ(leases.path(Key{.ns = "team", .name = "leader"}),
            "/apis/coordination.k8s.io/v1/namespaces/team/leases/leader");
}

}  // namespace
}  // namespace rayway::kube
