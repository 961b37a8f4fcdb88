#pragma once

#include <functional>
#include <map>
#include <string>

#include "controller/claim_reader.hpp"
#include "plan/cluster/plan.hpp"

namespace rayway::controller {

// Follows the gateway's claims on the clusters that may sleep. While there are none it reads
// nothing.
class GatewayUse {
 public:
  using OnChange = std::function<void(const kube::Key&)>;

  GatewayUse(client::Api& api, const ray::GatewaySettings& gateway, OnChange on_change);

  // Until cancelled.
  io::Task<> run();

  // If the cluster may sleep, `on_change` is told from now on when the result would differ.
  plan::cluster::Callers observe(const ray::Cluster& cluster);
  void forget(const kube::Key& cluster) { followed_.erase(cluster); }

 private:
  struct Followed {
    std::string mark;
    plan::cluster::Callers told;
  };

  [[nodiscard]] plan::cluster::Callers callers_of(const std::string& mark) const;

  bool has_gateway_;
  ClaimReader reader_;
  OnChange on_change_;
  std::map<kube::Key, Followed> followed_;
  io::Signal wanted_;
};

}  // namespace rayway::controller
