#include "ray/service/claims.hpp"

#include <ranges>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

constexpr std::string_view key_prefix = "claims.rayway.dev/";
constexpr base::Duration litter_age = std::chrono::hours(1);

base::StringMap claims_in(base::JsonView lease) {
  base::StringMap claims = lease["metadata"]["annotations"].string_map();
  std::erase_if(claims, [](const auto& item) { return !item.first.starts_with(key_prefix); });
  return claims;
}

}  // namespace

json::object claim_patch(std::string_view replica, const ClaimMarks& marks, base::JsonView lease,
                         base::Time now) {
  json::object annotations;
  for (const auto& [key, text] : claims_in(lease)) {
    const auto renewed = base::parse_time(std::string_view(text).substr(0, text.find(' ')));
    if (!renewed || *renewed + litter_age < now) annotations[key] = nullptr;
  }
  std::string claim = base::format_time(now);
  for (const std::string& mark : marks) claim.append(" ").append(mark);
  annotations[std::string(key_prefix).append(replica)] =
      marks.empty() ? json::value() : json::value(claim);
  return {{"metadata", {{"annotations", std::move(annotations)}}}};
}

ClaimMarks ClaimLedger::take(base::JsonView lease, base::Instant now) {
  if (!first_taken_) first_taken_ = now;
  witnessed_.clear();
  ClaimMarks marks;
  std::map<std::string, base::Instant> seen;
  for (const auto& [key, text] : claims_in(lease)) {
    const auto claim = seen_.try_emplace(key + text, now).first;
    seen.insert(*claim);
    if (now - claim->second >= claim_lifetime) continue;
    for (const std::string_view mark : base::split(text, ' ') | std::views::drop(1)) {
      marks.emplace(mark);
      if (claim->second > *first_taken_) witnessed_.emplace(mark);
    }
  }
  seen_ = std::move(seen);
  return marks;
}

}  // namespace rayway::ray
