#include "plan/cluster/epoch.hpp"

#include <algorithm>

#include "base/encoding.hpp"

namespace rayway::plan::cluster {
namespace {

// Kubernetes' alphabet for generated names.
constexpr std::string_view alphabet = "bcdfghjklmnpqrstvwxz2456789";
constexpr std::size_t suffix_size = 5;
constexpr std::uint64_t suffix_count = 27ULL * 27 * 27 * 27 * 27;
// Not a multiple of 3, so stepping by it visits every suffix once.
constexpr std::uint64_t stride = 8'868'113;
static_assert(stride % 3 != 0);

}  // namespace

PodNamer::PodNamer(const ray::Cluster& cluster, std::string_view group)
    : start_(base::fingerprint(
                 (cluster.meta.uid + "/" + cluster.status.last_update_time + "/").append(group)) %
             suffix_count) {}

std::string PodNamer::suffix(std::int64_t ordinal) const {
  std::uint64_t number = start_ + (static_cast<std::uint64_t>(ordinal) % suffix_count * stride);
  std::string text(suffix_size, ' ');
  for (char& letter : text) {
    letter = alphabet[number % alphabet.size()];
    number /= alphabet.size();
  }
  return text;
}

std::string next_epoch(std::string_view epoch, base::Time now) {
  const base::Time last = base::parse_time(epoch).value_or(base::Time());
  if (std::chrono::floor<std::chrono::seconds>(now) > last) return base::format_time(now);
  return base::format_micro_time(std::max(now, last + base::Duration(1)));
}

}  // namespace rayway::plan::cluster
