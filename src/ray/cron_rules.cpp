#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "ray/cron_job.hpp"
#include "ray/job/validation.hpp"

namespace rayway::ray {
namespace {

// A job is named after its minute.
constexpr std::chrono::seconds shortest_interval{60};

std::string quote(std::string_view text) {
  return std::format("\"{}\"", base::printable(base::abbreviate(text, 60)));
}

Problem bad_annotation(std::string_view key, std::string_view value, std::string_view fix) {
  return {.kind = Problem::Kind::metadata,
          .field = std::format("metadata.annotations[{}]", key),
          .message = std::format("is {}; set it to {}", quote(value), fix)};
}

base::Result<base::Cron> parse_schedule(std::string_view text) {
  if (text.contains("TZ")) return base::invalid("it names a zone; move that to spec.timeZone");
  auto schedule = base::Cron::parse(text);
  if (!schedule) return schedule;
  if (!schedule->ever_ticks()) {
    return base::invalid("no date matches it; correct it, and use spec.suspend to make no jobs");
  }
  if (schedule->interval) schedule->interval = std::max(*schedule->interval, shortest_interval);
  return schedule;
}

base::Result<base::TimeZone> find_zone(std::string_view name, std::string_view operator_zone) {
  // "Local" is Go's word for the process's own zone.
  const bool named = !name.empty() && name != "Local";
  if (!named) name = operator_zone.substr(operator_zone.starts_with(':') ? 1 : 0);
  if (const auto zone = base::TimeZone::find(name.empty() ? "UTC" : name)) return *zone;
  return base::invalid(
      std::format("{}{} is no known time zone; write an IANA name such as Europe/Paris",
                  named ? "" : "the operator's TZ ", quote(name)));
}

Concurrency read_concurrency(const CronJob& cron, Problems& problems) {
  const std::string_view word = cron.annotation(cron_annotation::concurrency).value_or("Allow");
  if (word == "Forbid") return Concurrency::forbid;
  if (word == "Replace") return Concurrency::replace;
  if (word != "Allow") {
    problems.push_back(
        bad_annotation(cron_annotation::concurrency, word, "Allow, Forbid or Replace"));
  }
  return Concurrency::allow;
}

std::optional<std::size_t> read_limit(const CronJob& cron, std::string_view key,
                                      Problems& problems) {
  const auto text = cron.annotation(key);
  if (!text) return std::nullopt;
  const auto limit = base::parse_number<std::size_t>(*text);
  if (!limit) problems.push_back(bad_annotation(key, *text, "0 or more, or remove it to keep all"));
  return limit;
}

void check_template(const CronJob& cron, const Settings& settings, Problems& problems) {
  const Job job{.meta = {.key = {cron.meta.key.ns, cron.job_name(cron.created)}},
                .annotations = cron.job_annotations(),
                .spec_text = cron.template_text};
  const JobSpec spec(job);
  for (Problem& problem : validate(job, spec, settings)) {
    if (problem.field.starts_with("spec")) problem.field.insert(4, ".jobTemplate");
    problems.push_back(std::move(problem));
  }
  if (spec.shares_cluster() && !spec["jobId"].text().empty()) {
    problems.push_back({.field = "spec.jobTemplate.jobId",
                        .message = "a cluster runs each id only once; remove it"});
  }
}

}  // namespace

std::expected<CronRules, std::vector<Problem>> read_rules(const CronJob& cron,
                                                          const Settings& settings,
                                                          std::string_view operator_zone) {
  Problems problems;
  if (!settings.run_cron_jobs) {
    problems.push_back({.field = "spec",
                        .message = "the feature gate RayCronJob is off, so no jobs are made; give "
                                   "the operator --feature-gates=RayCronJob=true"});
    return std::unexpected<std::vector<Problem>>(std::move(problems));
  }
  const auto schedule = parse_schedule(cron.schedule);
  if (!schedule)
    problems.push_back({.field = "spec.schedule", .message = schedule.error().message});
  const auto zone = find_zone(cron.time_zone, operator_zone);
  if (!zone) problems.push_back({.field = "spec.timeZone", .message = zone.error().message});
  CronRules rules{.schedule = schedule.value_or(base::Cron()),
                  .zone = zone.value_or(base::TimeZone()),
                  .concurrency = read_concurrency(cron, problems),
                  .successful_limit = read_limit(cron, cron_annotation::successful_limit, problems),
                  .failed_limit = read_limit(cron, cron_annotation::failed_limit, problems)};
  check_template(cron, settings, problems);
  if (!problems.empty()) return std::unexpected<std::vector<Problem>>(std::move(problems));
  return rules;
}

std::vector<Problem> validate(const CronJob& cron, const Settings& settings) {
  return read_rules(cron, settings, "").error_or(std::vector<Problem>());
}

}  // namespace rayway::ray
