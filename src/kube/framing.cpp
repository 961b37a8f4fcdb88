#include "kube/framing.hpp"

namespace rayway::kube {
namespace {

// The place of the quote that closes the string opened at `at`, or else past the end.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return at;
}

}  // namespace

ListText split_list(std::string_view list) {
  ListText parts;
  std::size_t copied = 0;
  std::size_t item_start = 0;
  std::ptrdiff_t depth = 0;
  // `items` is the only array among a list's members.
  bool in_items = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    if (c == '"') {
      at = end_of_string(list, at);
    } else if (c == '{' || c == '[') {
      ++depth;
      if (depth == 2) in_items = c == '[';
      if (depth == 3) item_start = at;
    } else if (c == '}' || c == ']') {
      if (depth == 3 && in_items) {
        parts.envelope.append(list.substr(copied, item_start - copied)).append("0");
        copied = at + 1;
        parts.items.push_back(list.substr(item_start, copied - item_start));
      }
      --depth;
    }
  }
  parts.envelope.append(list.substr(copied));
  return parts;
}

bool LineSplitter::feed(std::string_view bytes,
                        const std::function<bool(std::string_view)>& on_line) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    std::string_view line = bytes.substr(0, end).substr(0, line_bytes_ - partial_.size());
    if (end == std::string_view::npos) {
      partial_.append(line);
      break;
    }
    if (!partial_.empty()) line = partial_.append(line);
    if (!line.empty() && !on_line(line)) return false;
    partial_.clear();
    bytes.remove_prefix(end + 1);
  }
  return true;
}

}  // namespace rayway::kube
