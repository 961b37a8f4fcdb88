#include <yaml.h>

#include <algorithm>
#include <array>
#include <boost/core/noncopyable.hpp>
#include <boost/json/parser.hpp>
#include <charconv>
#include <cmath>
#include <format>
#include <ranges>
#include <span>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "base/yaml_scalar.hpp"

namespace rayway::base {
namespace {

std::string_view text_of(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::unexpected<Error> fault(const yaml_mark_t& mark, std::string_view cause) {
  return invalid(std::format("line {}, column {}: {}", mark.line + 1, mark.column + 1, cause));
}

// libyaml's parser and its current event.
class Events : boost::noncopyable {
 public:
  explicit Events(std::string_view text) : text_(text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
  }
  ~Events() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  [[nodiscard]] const yaml_event_t& current() const { return event_; }

  Result<> advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return {};
    std::string cause = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.context != nullptr) {
      cause += std::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
    }
    return fault(problem_mark(), cause);
  }

 private:
  [[nodiscard]] yaml_mark_t problem_mark() const {
    if (parser_.error != YAML_READER_ERROR) return parser_.problem_mark;
    // Encoding errors come with a byte offset only.
    const std::string_view before = text_.substr(0, parser_.problem_offset);
    return {.line = static_cast<std::size_t>(std::ranges::count(before, '\n')),
            .column = before.size() - (before.rfind('\n') + 1)};
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

Result<json::value> resolve_scalar(const yaml_event_t& event) {
  const auto& scalar = event.data.scalar;
  const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  const std::string_view tag = text_of(scalar.tag);
  if (tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE) return resolve_plain_scalar(text);
  if (tag == "tag:yaml.org,2002:binary") {
    if (const auto bytes = from_base64(text)) return json::value(*bytes);
    return fault(event.start_mark, "the !!binary value is not base64");
  }
  json::value value = resolve_plain_scalar(text);
  const std::array<std::pair<std::string_view, bool>, 4> typed_tags{{
      {YAML_NULL_TAG, value.is_null()},
      {YAML_BOOL_TAG, value.is_bool()},
      {YAML_INT_TAG, value.is_int64() || value.is_uint64()},
      {YAML_FLOAT_TAG, value.is_number()},
  }};
  for (const auto& [name, fits] : typed_tags) {
    if (tag != name) continue;
    if (fits) return value;
    return fault(event.start_mark, "the value does not have the type of its tag");
  }
  return json::value(text);
}

// kubectl passes numbers through JSON text, where 1.0 and 1e3 become integers.
Result<json::value> as_json_number(double number, const yaml_mark_t& mark) {
  if (!std::isfinite(number)) return fault(mark, "JSON has no such number; quote it");
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p63;
  return whole ? json::value(static_cast<std::int64_t>(number)) : json::value(number);
}

Result<std::string> as_key(const json::value& key, const yaml_mark_t& mark) {
  if (key.is_string()) return std::string(key.get_string());
  if (key.is_bool() || key.is_int64()) return to_text(key);
  if (!key.is_double()) return fault(mark, "a key must be a string, a number or a boolean");
  // kubectl prints these with single precision.
  const auto number = static_cast<float>(key.get_double());
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general);
  return std::string(digits.begin(), end.ptr);
}

// As in kubectl, "<<" overrides the keys above it, and the first mapping of a list wins.
Result<> merge_into(json::object& target, const json::value& source, const yaml_mark_t& mark) {
  const auto sources = source.is_array() ? std::span(source.get_array()) : std::span(&source, 1);
  for (const json::value& mapping : std::views::reverse(sources)) {
    if (!mapping.is_object()) return fault(mark, "\"<<\" needs a mapping or a list of mappings");
    for (const auto& [key, member] : mapping.get_object()) target[key] = member;
  }
  return {};
}

// Each read_* starts at its node's first event and stops at the last.
class Reader {
 public:
  explicit Reader(std::string_view text) : events_(text) {}

  Result<std::vector<json::value>> read_documents() {
    std::vector<json::value> documents;
    while (event().type != YAML_STREAM_END_EVENT) {
      const bool at_root = event().type == YAML_DOCUMENT_START_EVENT;
      if (auto step = events_.advance(); !step) return std::unexpected(step.error());
      if (!at_root) continue;
      anchors_.clear();
      auto root = read_value(0);
      if (!root) return std::unexpected(root.error());
      if (!root->value.is_null()) documents.push_back(std::move(root->value));
    }
    return documents;
  }

 private:
  struct Node {
    json::value value;
    std::size_t height = 0;
  };
  struct Anchor {
    Node node;
    std::size_t bytes = 0;
  };

  [[nodiscard]] const yaml_event_t& event() const { return events_.current(); }

  Result<> reserve(std::size_t bytes, std::size_t depth) {
    bytes_ += bytes;
    if (bytes_ > max_yaml_tree_bytes) {
      return fault(event().start_mark, std::format("expands to more than {} MiB; use fewer aliases",
                                                   max_yaml_tree_bytes >> 20));
    }
    if (depth > max_json_depth) {
      return fault(event().start_mark, std::format("nested deeper than {} levels", max_json_depth));
    }
    return {};
  }

  Result<Node> read_value(std::size_t depth) {
    auto node = read_node(depth);
    if (!node || !node->value.is_double()) return node;
    return as_json_number(node->value.get_double(), event().start_mark)
        .transform([](json::value number) { return Node{std::move(number)}; });
  }

  Result<Node> read_node(std::size_t depth) {
    if (event().type == YAML_ALIAS_EVENT) return read_alias(depth);
    const std::size_t bytes_before = bytes_;
    const std::string anchor(anchor_name());
    auto node = event().type == YAML_SCALAR_EVENT ? read_scalar() : read_collection(depth + 1);
    if (!node || anchor.empty()) return node;

    const std::size_t bytes = bytes_ - bytes_before;
    if (auto room = reserve(bytes, depth); !room) return std::unexpected(room.error());
    anchors_[anchor] = {.node = *node, .bytes = bytes};
    return node;
  }

  [[nodiscard]] std::string_view anchor_name() const {
    if (event().type == YAML_SCALAR_EVENT) return text_of(event().data.scalar.anchor);
    if (event().type == YAML_MAPPING_START_EVENT) return text_of(event().data.mapping_start.anchor);
    return text_of(event().data.sequence_start.anchor);
  }

  Result<Node> read_alias(std::size_t depth) {
    const auto found = anchors_.find(text_of(event().data.alias.anchor));
    if (found == anchors_.end()) {
      return fault(event().start_mark, "the alias names no complete anchor above it");
    }
    const Anchor& anchor = found->second;
    return reserve(anchor.bytes, depth + anchor.node.height).transform([&] { return anchor.node; });
  }

  Result<Node> read_scalar() {
    return reserve(sizeof(json::value) + event().data.scalar.length, 0)
        .and_then([&] { return resolve_scalar(event()); })
        .transform([](json::value value) { return Node{std::move(value)}; });
  }

  Result<Node> read_collection(std::size_t depth) {
    const bool is_mapping = event().type == YAML_MAPPING_START_EVENT;
    Node node{.value = is_mapping ? json::value(json::object()) : json::value(json::array()),
              .height = 1};
    Result<> step = reserve(2 * sizeof(json::value), depth);
    while (step && (step = events_.advance())) {
      if (event().type == (is_mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        return node;
      }
      step = is_mapping ? read_member(node, depth) : read_item(node, depth);
    }
    return std::unexpected(step.error());
  }

  Result<json::value> read_child(Node& parent, std::size_t depth) {
    return read_value(depth).transform([&](Node child) {
      parent.height = std::max(parent.height, child.height + 1);
      return std::move(child.value);
    });
  }

  Result<> read_item(Node& sequence, std::size_t depth) {
    return read_child(sequence, depth).transform([&](json::value item) {
      sequence.value.get_array().push_back(std::move(item));
    });
  }

  Result<> read_member(Node& mapping, std::size_t depth) {
    const yaml_mark_t mark = event().start_mark;
    const bool plain = event().type == YAML_SCALAR_EVENT && event().data.scalar.plain_implicit != 0;
    const auto key =
        read_node(depth).and_then([&](const Node& node) { return as_key(node.value, mark); });
    if (!key) return std::unexpected(key.error());
    auto value = events_.advance().and_then([&] { return read_child(mapping, depth); });
    if (!value) return std::unexpected(value.error());

    if (plain && *key == "<<") return merge_into(mapping.value.get_object(), *value, mark);
    mapping.value.get_object()[*key] = std::move(*value);
    return {};
  }

  Events events_;
  std::map<std::string, Anchor, std::less<>> anchors_;
  std::size_t bytes_ = 0;
};

// YAML 1.1 is not quite a superset of JSON: it lacks surrogate pairs, long keys and streams.
std::optional<std::vector<json::value>> read_json_objects(std::string_view text) {
  json::parse_options options;
  options.max_depth = max_json_depth;
  options.numbers = json::number_precision::precise;
  std::vector<json::value> objects;
  for (text = trim(text); text.starts_with('{'); text = trim(text)) {
    json::parser parser({}, options);
    boost::system::error_code error;
    text.remove_prefix(parser.write_some(text, error));
    if (error) return std::nullopt;
    objects.push_back(parser.release());
  }
  if (!text.empty()) return std::nullopt;
  return objects;
}

}  // namespace

Result<std::vector<json::value>> parse_yaml(std::string_view text) {
  if (text.size() > max_yaml_bytes) {
    return invalid(std::format("larger than {} MiB; split it", max_yaml_bytes >> 20));
  }
  if (auto objects = read_json_objects(text)) return std::move(*objects);
  return Reader(text).read_documents();
}

}  // namespace rayway::base
