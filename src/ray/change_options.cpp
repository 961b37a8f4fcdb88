#include "ray/change_options.hpp"

#include <format>

#include "base/text.hpp"
#include "base/time.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds rolling_drain_timeout = 10min;
// Kubernetes' own.
constexpr std::int64_t default_grace_seconds = 30;

}  // namespace

std::optional<Share> Share::parse(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  if (is_percentage) text.remove_suffix(1);
  const auto amount = base::parse_number<std::int32_t>(text);
  if (!amount || *amount < 0 || (is_percentage && *amount > 100)) return std::nullopt;
  return Share{*amount, is_percentage};
}

std::int64_t Share::of(std::int64_t total) const {
  return is_percentage ? ((total * amount) + 99) / 100 : amount;
}

std::optional<std::chrono::seconds> parse_drain_timeout(std::string_view text) {
  const auto seconds = base::parse_number<std::uint32_t>(text);
  const auto duration = seconds ? std::chrono::seconds(*seconds) : base::parse_duration(text);
  if (!duration || *duration > 24h) return std::nullopt;
  return std::chrono::ceil<std::chrono::seconds>(*duration);
}

ChangeOptions ChangeOptions::read(const Cluster& cluster) {
  ChangeOptions options{
      .roll = Share::parse(cluster.annotation(annotation::roll_workers)),
      .drain_timeout = parse_drain_timeout(cluster.annotation(annotation::worker_drain_timeout)),
      .budget = Share::parse(cluster.annotation(annotation::disruption_budget))};
  if (options.roll && options.roll->amount == 0) options.roll.reset();
  if (options.roll && !options.drain_timeout) options.drain_timeout = rolling_drain_timeout;
  return options;
}

std::vector<std::string> find_unreadable_options(const Cluster& cluster) {
  std::vector<std::string> found;
  const auto check = [&](std::string_view key, auto parse, std::string_view message) {
    const auto given = cluster.annotations.find(key);
    if (given == cluster.annotations.end() || parse(given->second)) return;
    found.push_back(std::format("metadata.annotations[{}]: {}", key, message));
  };
  check(annotation::roll_workers, Share::parse,
        "is no number or percentage; say how many workers to replace at a time, as \"1\" or 25%");
  check(annotation::disruption_budget, Share::parse,
        "is no number or percentage; say how many workers may be down, as \"1\" or 25%");
  check(annotation::worker_drain_timeout, parse_drain_timeout,
        "is not a duration of up to 24h; write it as 10m, 1h30m or a number of seconds");
  return found;
}

std::chrono::seconds own_grace_period(base::JsonView pod_spec) {
  return std::chrono::seconds(
      pod_spec["terminationGracePeriodSeconds"].integer().value_or(default_grace_seconds));
}

bool is_change_option(std::string_view key) {
  return key == annotation::roll_workers || key == annotation::worker_drain_timeout ||
         key == annotation::disruption_budget;
}

bool has_drain_hook(base::JsonView container) {
  return container["lifecycle"]["preStop"]["exec"]["command"].at(3).text() == drain_hook_name;
}

}  // namespace rayway::ray
