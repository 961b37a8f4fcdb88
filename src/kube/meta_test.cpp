#include "kube/meta.hpp"

#include <gtest/gtest.h>

namespace rayway::kube {
namespace {

TEST(Meta, NamesTheOwnerThatIsTheController) {
  const auto pod = base::parse_json(R"({"metadata": {
    "namespace": "team", "name": "head", "uid": "u1", "resourceVersion": "9007199254740993",
    "deletionTimestamp": "2023-11-14T22:13:20Z",
    "ownerReferences": [{"uid": "u2", "controller": false}, {"uid": "u3", "controller": true}]}})");
  const Meta expected{.key = {.ns = "team", .name = "head"},
                      .uid = "u1",
                      .version = 9007199254740993,
                      .controller_uid = "u3",
                      .terminating = true};
  EXPECT_EQ(read_meta(pod.value()), expected);
  EXPECT_EQ(expected.key.text(), "team/head");
}

TEST(Meta, AbsentPartsAreEmpty) {
  const auto pod = base::parse_json(
      R"({"metadata": {"deletionTimestamp": null, "ownerReferences": [{"uid": "u2"}]}})");
  EXPECT_EQ(read_meta(pod.value()), Meta{});
}

}  // namespace
}  // namespace rayway::kube
