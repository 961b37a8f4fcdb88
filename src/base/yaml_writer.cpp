#include <yaml.h>

#include <boost/core/noncopyable.hpp>
#include <format>
#include <stdexcept>

#include "base/yaml.hpp"
#include "base/yaml_scalar.hpp"

namespace rayway::base {
namespace {

yaml_scalar_style_t style_of(std::string_view text) {
  // libyaml cannot read back a block that begins with a tab.
  if (text.contains('\n') && !text.contains('\t')) return YAML_LITERAL_SCALAR_STYLE;
  // Other YAML 1.1 readers also give a meaning to dates, base 60 and "=".
  const bool starts_like_number = text.find_first_of("0123456789") == text.find_first_not_of("+-.");
  if (starts_like_number || text == "<<" || text == "=" ||
      !resolve_plain_scalar(text).is_string()) {
    return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  }
  // The emitter adds quotes where the syntax needs them.
  return YAML_PLAIN_SCALAR_STYLE;
}

class Writer : boost::noncopyable {
 public:
  Writer() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_output(&emitter_, append, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  ~Writer() { yaml_emitter_delete(&emitter_); }

  std::string document(const json::value& value) {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    node(value);
    emit(yaml_document_end_event_initialize, 1);
    return std::move(text_);
  }

 private:
  static int append(void* text, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  void emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw std::invalid_argument("to_yaml needs strings in UTF-8");
    }
  }

  void scalar(std::string_view text, yaml_scalar_style_t style) {
    emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.data()), static_cast<int>(text.size()), 1, 1,
         style);
  }

  void node(const json::value& value) {
    if (const json::object* object = value.if_object()) {
      emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, member] : *object) {
        scalar(key, style_of(key));
        node(member);
      }
      emit(yaml_mapping_end_event_initialize);
    } else if (const json::array* array = value.if_array()) {
      emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const json::value& item : *array) node(item);
      emit(yaml_sequence_end_event_initialize);
    } else if (const json::string* text = value.if_string()) {
      scalar(*text, style_of(*text));
    } else {
      scalar(value.is_double() ? std::format("{}", value.get_double()) : to_text(value),
             YAML_PLAIN_SCALAR_STYLE);
    }
  }

  yaml_emitter_t emitter_{};
  std::string text_;
};

}  // namespace

std::string to_yaml(const json::value& value) { return Writer().document(value); }

}  // namespace rayway::base
