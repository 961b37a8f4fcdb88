#include "kube/lease.hpp"

#include <gtest/gtest.h>

namespace rayway::kube {
namespace {

using namespace std::chrono_literals;

constexpr base::Instant start{1h};
constexpr base::Time epoch;

Lease candidate(const char* identity) { return {{"ns", "lock"}, identity, {}}; }

json::value claim(const Lease& lease, base::Instant now, base::Time time = epoch) {
  return lease.claim(now, time).value_or(nullptr);
}

TEST(Lease, IsCreatedAsClientGoWould) {
  EXPECT_EQ(claim(candidate("a"), start), base::parse_json(R"({
      "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
      "metadata": {"namespace": "ns", "name": "lock"},
      "spec": {"holderIdentity": "a", "leaseDurationSeconds": 15, "leaseTransitions": 0,
               "acquireTime": "1970-01-01T00:00:00.000000Z",
               "renewTime": "1970-01-01T00:00:00.000000Z"}})")
                                              .value());
}

TEST(Lease, ExpiresWhenUnchangedOnTheLocalClock) {
  Lease a = candidate("a");
  Lease b = candidate("b");
  const json::value first = claim(a, start);
  a.claimed(first, start);
  b.observe(first, start);
  const json::value renewed = claim(a, start + 2s, epoch + 2s);
  EXPECT_EQ(renewed.at("spec").at("acquireTime"), first.at("spec").at("acquireTime"));
  b.observe(renewed, start + 2s);
  b.observe(renewed, start + 16s);
  EXPECT_FALSE(b.claim(start + 16s, epoch + 24h));
  const json::value taken = claim(b, start + 17s);
  EXPECT_EQ(taken.at("spec").at("holderIdentity"), "b");
  EXPECT_EQ(taken.at("spec").at("leaseTransitions"), 1);
}

TEST(Lease, LeadsUntilTheRenewDeadlineOrAnotherHolder) {
  Lease a = candidate("a");
  EXPECT_FALSE(a.is_leading(start));
  a.claimed(claim(a, start), start);
  EXPECT_TRUE(a.is_leading(start + 9s));
  EXPECT_FALSE(a.is_leading(start + 10s));
  a.observe(claim(candidate("b"), start), start + 1s);
  EXPECT_FALSE(a.is_leading(start + 1s));
  EXPECT_FALSE(a.release(epoch));
}

TEST(Lease, IsFreeOnceReleasedButNotOnceDeleted) {
  Lease a = candidate("a");
  Lease b = candidate("b");
  a.claimed(claim(a, start), start);
  b.observe(claim(a, start), start);
  b.observe(nullptr, start + 1s);
  EXPECT_FALSE(b.claim(start + 1s, epoch));
  b.observe(a.release(epoch).value_or(nullptr), start + 2s);
  EXPECT_FALSE(a.is_leading(start + 2s));
  EXPECT_TRUE(b.claim(start + 2s, epoch));
}

}  // namespace
}  // namespace rayway::kube
