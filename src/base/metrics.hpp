#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rayway::base {

class Histogram {
 public:
  // The buckets' inclusive upper bounds, ascending; a last bucket takes everything above them.
  explicit Histogram(std::vector<double> bounds);

  void observe(double value);

  [[nodiscard]] const std::vector<double>& bounds() const { return bounds_; }
  // Per bucket, not cumulative; one more than there are bounds.
  [[nodiscard]] const std::vector<std::uint64_t>& counts() const { return counts_; }
  [[nodiscard]] double sum() const { return sum_; }

 private:
  std::vector<double> bounds_;
  std::vector<std::uint64_t> counts_;
  double sum_ = 0;
};

enum class MetricType { counter, gauge, histogram };

using MetricLabels = std::vector<std::pair<std::string_view, std::string_view>>;

// Writes Prometheus' text format. Samples belong to the family begun last.
class MetricsWriter {
 public:
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";

  void family(std::string_view name, MetricType type, std::string_view help);
  void sample(const MetricLabels& labels, double value);
  void sample(const MetricLabels& labels, const Histogram& histogram);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void line(std::string_view suffix, const MetricLabels& labels, double value);

  std::string family_;
  std::string text_;
};

}  // namespace rayway::base
