#include "ray/names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rayway::ray {
namespace {

constexpr std::size_t max_short_name_size = 50;

std::string pod_prefix(std::string_view stem, NodeType type) {
  // No hyphen may follow a dot in a name.
  const std::string cut = base::to_lower(base::trim(stem.substr(0, max_short_name_size), "."));
  return (cut + "-").append(to_string(type)).append("-");
}

}  // namespace

std::string_view to_string(NodeType type) { return type == NodeType::head ? "head" : "worker"; }

std::string short_name(std::string_view name) {
  std::string tail(name.substr(name.size() - std::min(name.size(), max_short_name_size)));
  if (!tail.empty() && (tail.front() < 'a' || tail.front() > 'z')) tail.front() = 'r';
  return tail;
}

// A valid cluster name leaves room for the suffix in a label.
std::string identifier(std::string_view cluster, NodeType type) {
  return std::string(cluster).append("-").append(to_string(type));
}

std::string head_pod_prefix(std::string_view cluster) {
  return pod_prefix(cluster, NodeType::head);
}

std::string worker_pod_prefix(std::string_view cluster, std::string_view group) {
  return pod_prefix(std::string(cluster).append("-").append(group), NodeType::worker);
}

}  // namespace rayway::ray
