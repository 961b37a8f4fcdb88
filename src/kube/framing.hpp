#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Cuts the API's replies into single objects before they are parsed. So only one tree is in memory
// at a time, and an object that cannot be parsed costs no other.
namespace rayway::kube {

struct ListText {
  std::vector<std::string_view> items;
  // The list with each item replaced by 0. It is valid JSON only if the list was whole.
  std::string envelope;
};

ListText split_list(std::string_view list);

// The lines of a watch, from pieces of any size.
class LineSplitter {
 public:
  explicit LineSplitter(std::size_t line_bytes) : line_bytes_(line_bytes) {}

  // Stops, and returns false, when `on_line` does. A line past the limit is cut short.
  bool feed(std::string_view bytes, const std::function<bool(std::string_view)>& on_line);

 private:
  std::size_t line_bytes_;
  std::string partial_;
};

}  // namespace rayway::kube
