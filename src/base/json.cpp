#include "base/json.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace rayway::base {

Result<json::value> parse_json(std::string_view text, json::storage_ptr storage) {
  json::parse_options options;
  options.max_depth = max_json_depth;
  boost::system::error_code error;
  json::value value = json::parse(text, error, std::move(storage), options);
  if (error) return invalid("not valid JSON: " + error.message());
  return value;
}

std::string to_text(const json::value& value) { return json::serialize(value); }

JsonView JsonView::operator[](std::string_view key) const {
  const json::value* member = members().if_contains(key);
  return member != nullptr ? JsonView(*member) : JsonView();
}

JsonView JsonView::at(std::size_t index) const {
  return index < items().size() ? JsonView(items()[index]) : JsonView();
}

const json::value& JsonView::value() const {
  static const json::value null;
  return value_ != nullptr ? *value_ : null;
}

std::string_view JsonView::text() const {
  if (value_ == nullptr || !value_->is_string()) return {};
  return value_->get_string();
}

std::optional<bool> JsonView::boolean() const {
  if (value_ == nullptr || !value_->is_bool()) return std::nullopt;
  return value_->get_bool();
}

std::optional<std::int64_t> JsonView::integer() const {
  if (value_ == nullptr) return std::nullopt;
  boost::system::error_code error;
  const auto number = value_->to_number<std::int64_t>(error);
  if (error) return std::nullopt;
  return number;
}

const json::array& JsonView::items() const {
  static const json::array none;
  return value_ != nullptr && value_->is_array() ? value_->get_array() : none;
}

const json::object& JsonView::members() const {
  static const json::object none;
  return value_ != nullptr && value_->is_object() ? value_->get_object() : none;
}

StringMap JsonView::string_map() const {
  StringMap map;
  for (const auto& [key, member] : members()) map.emplace(key, JsonView(member).text());
  return map;
}

JsonView JsonView::find(std::string_view key, std::string_view wanted) const {
  for (const JsonView item : items()) {
    if (item[key].text() == wanted) return item;
  }
  return {};
}

json::object& object_at(json::object& parent, std::string_view key) {
  json::value& member = parent[key];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

json::array& array_at(json::object& parent, std::string_view key) {
  json::value& member = parent[key];
  return member.is_array() ? member.get_array() : member.emplace_array();
}

json::object to_object(const StringMap& map) {
  json::object object;
  for (const auto& [key, text] : map) object[key] = text;
  return object;
}

}  // namespace rayway::base
