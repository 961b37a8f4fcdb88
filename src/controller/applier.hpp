#pragma once

#include <span>
#include <vector>

#include "client/api.hpp"
#include "controller/caches.hpp"
#include "io/task.hpp"
#include "plan/action.hpp"

namespace rayway::controller {

// Carries out the actions of one plan for `owner`, and shows each write to the caches.
class Applier {
 public:
  Applier(client::Api& api, Caches& caches, kube::Meta owner)
      : api_(api), caches_(caches), owner_(std::move(owner)) {}

  // Several at a time. After a failure the remaining actions of its subject are skipped.
  io::Task<std::vector<plan::Outcome>> apply(std::span<const plan::Action> actions);

 private:
  struct Batch;
  using Outcome = io::Task<plan::Outcome>;

  io::Task<> drain(Batch& batch);
  Outcome perform(const plan::Action& action);
  Outcome create(const plan::Action& action);
  Outcome ensure(const plan::Action& action);
  Outcome take_over(const plan::Action& action, json::value live);
  Outcome read_wait_log(const plan::Action& action);
  plan::Outcome settle(const plan::Action& action, const base::Result<json::value>& reply);
  [[nodiscard]] std::string path_of(const plan::Action& action) const;

  client::Api& api_;
  Caches& caches_;
  kube::Meta owner_;
};

}  // namespace rayway::controller
