#include "base/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace rayway::base {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.contains(letter)) result += '\\';
    result += letter == '\n' ? 'n' : letter;
  }
  return result;
}

std::string number_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  return std::format("{}", number);
}

std::string_view name_of(MetricType type) {
  switch (type) {
    case MetricType::counter:
      return "counter";
    case MetricType::gauge:
      return "gauge";
    case MetricType::histogram:
      return "histogram";
  }
  std::unreachable();
}

}  // namespace

Histogram::Histogram(std::vector<double> bounds)
    : bounds_(std::move(bounds)), counts_(bounds_.size() + 1) {}

void Histogram::observe(double value) {
  ++counts_[std::ranges::lower_bound(bounds_, value) - bounds_.begin()];
  sum_ += value;
}

void MetricsWriter::family(std::string_view name, MetricType type, std::string_view help) {
  family_ = name;
  text_ +=
      std::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escaped(help, "\\\n"), name_of(type));
}

void MetricsWriter::sample(const MetricLabels& labels, double value) { line("", labels, value); }

void MetricsWriter::sample(const MetricLabels& labels, const Histogram& histogram) {
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < histogram.counts().size(); ++bucket) {
    const std::string bound =
        bucket < histogram.bounds().size() ? number_text(histogram.bounds()[bucket]) : "+Inf";
    MetricLabels bucket_labels = labels;
    bucket_labels.emplace_back("le", bound);
    count += histogram.counts()[bucket];
    line("_bucket", bucket_labels, static_cast<double>(count));
  }
  line("_sum", labels, histogram.sum());
  line("_count", labels, static_cast<double>(count));
}

void MetricsWriter::line(std::string_view suffix, const MetricLabels& labels, double value) {
  text_.append(family_).append(suffix);
  char separator = '{';
  for (const auto& [name, text] : labels) {
    text_ += std::format("{}{}=\"{}\"", separator, name, escaped(text, "\\\n\""));
    separator = ',';
  }
  text_.append(labels.empty() ? " " : "} ").append(number_text(value)).append("\n");
}

}  // namespace rayway::base
