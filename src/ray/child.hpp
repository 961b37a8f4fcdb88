#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "kube/meta.hpp"

namespace rayway::ray {

// A Service or Ingress of a cluster, as the cache keeps it.
struct Child {
  kube::Meta meta;
  // The cluster that its label names; for the head Service of a job or service, its selector.
  kube::Key owner;
  std::string controller_kind;
  bool is_head_service = false;
  // What `kube::update_patch` needs, as JSON text.
  std::string text;

  static Child read(base::JsonView object);
  [[nodiscard]] json::value parsed() const;
  bool operator==(const Child&) const = default;
};

// An EndpointSlice of a head Service: the addresses that cluster DNS gives out.
struct HeadEndpoints {
  kube::Meta meta;
  kube::Key owner;
  std::string service;
  std::vector<std::string> addresses;
  // The uids of their pods, whose first address may be of the other family.
  std::vector<std::string> pods;

  static HeadEndpoints read(base::JsonView object);
  bool operator==(const HeadEndpoints&) const = default;
};

}  // namespace rayway::ray
