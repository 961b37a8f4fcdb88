#include "kube/resource.hpp"

namespace rayway::kube {

std::string Resource::path(std::string_view ns) const {
  std::string path = api_version.contains('/') ? "/apis/" : "/api/";
  path += api_version;
  if (!ns.empty()) path.append("/namespaces/").append(ns);
  return path.append("/").append(plural);
}

std::string Resource::path(const Key& key) const { return path(key.ns) + "/" + key.name; }

}  // namespace rayway::kube
