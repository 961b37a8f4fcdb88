#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rayway {
namespace json = boost::json;
}

namespace rayway::base {

using StringMap = std::map<std::string, std::string, std::less<>>;

inline constexpr std::size_t max_json_depth = 200;

// Pass a monotonic resource as `storage` to parse into an arena.
Result<json::value> parse_json(std::string_view text, json::storage_ptr storage = {});
std::string to_text(const json::value& value);

// Reads a tree that may lack any part: an absent, null or ill-typed value reads as empty, as
// Kubernetes' omitted fields do. It borrows the tree and never throws.
class JsonView {
 public:
  JsonView() = default;
  JsonView(const json::value& value) : value_(&value) {}  // NOLINT(*-explicit-*)

  JsonView operator[](std::string_view key) const;
  [[nodiscard]] JsonView at(std::size_t index) const;

  [[nodiscard]] bool present() const { return value_ != nullptr && !value_->is_null(); }
  [[nodiscard]] const json::value& value() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string string() const { return std::string(text()); }
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] bool is_true() const { return boolean() == true; }
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] const json::array& items() const;
  [[nodiscard]] const json::object& members() const;
  [[nodiscard]] StringMap string_map() const;

  // The first item of an array whose member `key` is the string `wanted`.
  [[nodiscard]] JsonView find(std::string_view key, std::string_view wanted) const;

 private:
  const json::value* value_ = nullptr;
};

// The member `key` of `parent`, made empty first if it is absent or of another type.
json::object& object_at(json::object& parent, std::string_view key);
json::array& array_at(json::object& parent, std::string_view key);

json::object to_object(const StringMap& map);

}  // namespace rayway::base
