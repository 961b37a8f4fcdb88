#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// Compares a pod with a template, whichever operator made it. Only what operators leave as it is
// counts: the containers, their images, resources and variables.
namespace rayway::ray {

// Small enough to keep for each pod.
std::vector<std::uint64_t> fingerprint_traits(base::JsonView pod_spec);
std::vector<std::uint64_t> fingerprint_template(base::JsonView template_spec);
bool has_traits(const std::vector<std::uint64_t>& pod, const std::vector<std::uint64_t>& wanted);

bool is_same_image(std::string_view wanted, std::string_view actual);

// What the pod has instead, such as "image a instead of b". No variable's value is quoted.
std::vector<std::string> find_differences(base::JsonView pod_spec, base::JsonView template_spec);

}  // namespace rayway::ray
