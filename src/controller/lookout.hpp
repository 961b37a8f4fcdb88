#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/api.hpp"
#include "io/task.hpp"
#include "plan/exclusion.hpp"

namespace rayway::controller {

// Follows the KubeRay operators that run, by their pods' labels and by their Leases.
class Lookout {
 public:
  // Operators in the namespaces `ignored` do not count.
  Lookout(client::Api& api, plan::exclusion::Remit ours, std::vector<std::string> ignored);
  ~Lookout();
  Lookout(const Lookout&) = delete;
  Lookout& operator=(const Lookout&) = delete;

  // Until cancelled.
  io::Task<> run();

  // Why the first look is not complete yet, or nothing once it is.
  [[nodiscard]] std::optional<std::string> waiting_for() const;
  // The namespaces in which this operator must not act.
  [[nodiscard]] const std::set<std::string>& contested() const;
  // Why it must not act in any.
  [[nodiscard]] const std::optional<std::string>& objection() const;

  // One task at a time may wait. False if cancelled.
  io::Task<bool> until_clear();
  io::Task<bool> until_objection();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rayway::controller
