#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/json.hpp"

namespace rayway::kube {

struct Key {
  std::string ns;
  std::string name;

  [[nodiscard]] std::string text() const { return ns + "/" + name; }
  auto operator<=>(const Key&) const = default;
};

// The part of an object's metadata that every cached projection keeps.
struct Meta {
  Key key;
  std::string uid;
  // The resourceVersion. Within one resource it rises with every write.
  std::uint64_t version = 0;
  std::string controller_uid;
  bool terminating = false;

  bool operator==(const Meta&) const = default;
};

Meta read_meta(base::JsonView object);
// The owner reference marked as the controller, if any.
base::JsonView controller_of(base::JsonView object);

}  // namespace rayway::kube
