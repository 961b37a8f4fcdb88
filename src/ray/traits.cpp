#include "ray/traits.hpp"

#include <algorithm>
#include <format>

#include "base/encoding.hpp"
#include "kube/quantity.hpp"

namespace rayway::ray {
namespace {

using base::JsonView;

struct Trait {
  enum class Kind : std::uint8_t { image, amount, variable };

  Kind kind = Kind::image;
  std::string_view container;
  std::string name;
  // What is compared, and what is shown.
  std::string value;
  std::string text;

  [[nodiscard]] std::uint64_t fingerprint() const {
    return base::fingerprint(std::format("{}\n{}\n{}", container, name, value));
  }
};

// Admission webhooks point images at mirrors, and pin them to digests.
std::string_view unmirrored(std::string_view image) { return image.substr(image.rfind('/') + 1); }
std::string_view unpinned(std::string_view image) { return image.substr(0, image.find('@')); }

Trait image_trait(std::string_view container, std::string_view image) {
  return {Trait::Kind::image, container, "image", std::string(unmirrored(image)),
          std::string(image)};
}

std::vector<Trait> traits_of(JsonView pod_spec) {
  std::vector<Trait> traits;
  for (const JsonView container : pod_spec["containers"].items()) {
    const std::string_view owner = container["name"].text();
    traits.push_back(image_trait(owner, container["image"].text()));
    for (const std::string_view bound : {"requests", "limits"}) {
      for (const auto& [key, given] : container["resources"][bound].members()) {
        const auto amount = kube::Quantity::read(given);
        if (amount.is_zero()) continue;
        traits.push_back({Trait::Kind::amount, owner,
                          std::format("{}.{}", bound, std::string_view(key)),
                          std::format("{}", amount.approximate()), amount.text()});
      }
    }
    for (const JsonView variable : container["env"].items()) {
      traits.push_back({Trait::Kind::variable, owner, "value of " + variable["name"].string(),
                        variable["value"].string(), ""});
    }
  }
  return traits;
}

std::string describe(const Trait& wanted, const std::vector<Trait>& actual) {
  if (!std::ranges::contains(actual, wanted.container, &Trait::container)) {
    return std::format("no container {}", wanted.container);
  }
  if (wanted.kind == Trait::Kind::variable) return "another " + wanted.name;
  const auto given = std::ranges::find_if(actual, [&](const Trait& trait) {
    return trait.container == wanted.container && trait.name == wanted.name;
  });
  return std::format("{} {} instead of {}", wanted.name, given != actual.end() ? given->text : "0",
                     wanted.text);
}

}  // namespace

std::vector<std::uint64_t> fingerprint_traits(JsonView pod_spec) {
  std::vector<std::uint64_t> fingerprints;
  for (const Trait& trait : traits_of(pod_spec)) {
    fingerprints.push_back(trait.fingerprint());
    if (trait.kind == Trait::Kind::image && trait.text.contains('@')) {
      fingerprints.push_back(image_trait(trait.container, unpinned(trait.text)).fingerprint());
    }
  }
  std::ranges::sort(fingerprints);
  fingerprints.shrink_to_fit();
  return fingerprints;
}

std::vector<std::uint64_t> fingerprint_template(JsonView template_spec) {
  std::vector<std::uint64_t> fingerprints;
  for (const Trait& trait : traits_of(template_spec)) fingerprints.push_back(trait.fingerprint());
  return fingerprints;
}

bool has_traits(const std::vector<std::uint64_t>& pod, const std::vector<std::uint64_t>& wanted) {
  return std::ranges::all_of(
      wanted, [&](std::uint64_t trait) { return std::ranges::binary_search(pod, trait); });
}

bool is_same_image(std::string_view wanted, std::string_view actual) {
  return unmirrored(wanted) == unmirrored(wanted.contains('@') ? actual : unpinned(actual));
}

std::vector<std::string> find_differences(JsonView pod_spec, JsonView template_spec) {
  const std::vector<std::uint64_t> fingerprints = fingerprint_traits(pod_spec);
  const std::vector<Trait> actual = traits_of(pod_spec);
  std::vector<std::string> differences;
  for (const Trait& wanted : traits_of(template_spec)) {
    if (has_traits(fingerprints, {wanted.fingerprint()})) continue;
    std::string difference = describe(wanted, actual);
    if (!std::ranges::contains(differences, difference))
      differences.push_back(std::move(difference));
  }
  return differences;
}

}  // namespace rayway::ray
