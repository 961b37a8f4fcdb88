#include "base/metrics.hpp"

#include <gtest/gtest.h>

namespace rayway::base {
namespace {

TEST(Metrics, WritesFamiliesWithEscapedText) {
  MetricsWriter writer;
  writer.family("requests_total", MetricType::counter, "One \"a\\b\"\nline");
  writer.sample({{"path", "a\"b\\c\nd"}, {"code", "200"}}, 12345678);
  writer.family("load", MetricType::gauge, "Load");
  writer.sample({}, 0.25);
  EXPECT_EQ(writer.text(), R"(# HELP requests_total One "a\\b"\nline
# TYPE requests_total counter
requests_total{path="a\"b\\c\nd",code="200"} 12345678
# HELP load Load
# TYPE load gauge
load 0.25
)");
}

TEST(Metrics, BucketsAreCumulativeAndIncludeTheirBound) {
  Histogram histogram({0.5, 2});
  for (const double value : {0.25, 0.5, 1.0, 8.0}) histogram.observe(value);
  MetricsWriter writer;
  writer.family("wait", MetricType::histogram, "Wait");
  writer.sample({{"kind", "a"}}, histogram);
  EXPECT_EQ(writer.text(), R"(# HELP wait Wait
# TYPE wait histogram
wait_bucket{kind="a",le="0.5"} 2
wait_bucket{kind="a",le="2"} 3
wait_bucket{kind="a",le="+Inf"} 4
wait_sum{kind="a"} 9.75
wait_count{kind="a"} 4
)");
}

}  // namespace
}  // namespace rayway::base
