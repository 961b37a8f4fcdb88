#include <iostream>

#include "base/yaml.hpp"
#include "cli/commands.hpp"
#include "ray/schema/crds.hpp"

namespace rayway::cli {

int print_crds(bool reference) {
  if (reference) {
    std::cout << ray::api_reference();
  } else {
    for (const json::value& crd : ray::custom_resource_definitions()) {
      std::cout << "---\n" << base::to_yaml(crd);
    }
  }
  return std::cout.flush() ? 0 : 1;
}

}  // namespace rayway::cli
