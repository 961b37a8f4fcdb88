#include "kube/condition.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace rayway::kube {
namespace {

constexpr std::size_t max_message_size = 2048;
constexpr std::size_t max_reason_size = 128;

std::string as_reason(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  text.erase(0, text.find_first_not_of("0123456789"));
  return text.empty() ? "Unknown" : text.substr(0, max_reason_size);
}

}  // namespace

Conditions Conditions::read(base::JsonView list) {
  Conditions conditions;
  conditions.list_.reserve(list.items().size());
  for (const base::JsonView item : list.items()) {
    conditions.list_.push_back({
        .type = item["type"].string(),
        .status = item["status"].string(),
        .reason = item["reason"].string(),
        .message = item["message"].string(),
        .last_transition_time = item["lastTransitionTime"].string(),
        .observed_generation = item["observedGeneration"].integer().value_or(0),
    });
  }
  return conditions;
}

json::array Conditions::to_json() const {
  json::array list;
  for (const Condition& condition : list_) {
    json::object item{{"type", condition.type},
                      {"status", condition.status},
                      {"reason", condition.reason},
                      {"message", condition.message},
                      {"lastTransitionTime", condition.last_transition_time}};
    if (condition.observed_generation != 0) {
      item["observedGeneration"] = condition.observed_generation;
    }
    list.push_back(std::move(item));
  }
  return list;
}

const Condition* Conditions::find(std::string_view type) const {
  const auto found = std::ranges::find(list_, type, &Condition::type);
  return found == list_.end() ? nullptr : &*found;
}

bool Conditions::is_true(std::string_view type) const {
  const Condition* condition = find(type);
  return condition != nullptr && condition->status == "True";
}

void Conditions::set(Condition condition, base::Time now) {
  condition.reason = as_reason(std::move(condition.reason));
  condition.message = base::abbreviate(condition.message, max_message_size);
  const auto old = std::ranges::find(list_, condition.type, &Condition::type);
  const bool same_status = old != list_.end() && old->status == condition.status;
  condition.last_transition_time = same_status ? old->last_transition_time : base::format_time(now);
  (old == list_.end() ? list_.emplace_back() : *old) = std::move(condition);
}

void Conditions::remove(std::string_view type) {
  std::erase_if(list_, [&](const Condition& condition) { return condition.type == type; });
}

}  // namespace rayway::kube
