#include "ray/change_options.hpp"

#include "base/text.hpp"
#include "base/time.hpp"

namespace rayway::ray {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds rolling_drain_timeout = 10min;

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

bool is_change_option(std::string_view key) {
  return key == annotation::roll_workers || key == annotation::worker_drain_timeout ||
         key == annotation::disruption_budget;
}

bool has_drain_hook(base::JsonView container) {
  return container["lifecycle"]["preStop"]["exec"]["command"].at(3).text() == drain_hook_name;
}

}  // namespace rayway::ray
