#pragma once

#include <functional>
#include <span>
#include <vector>

#include "client/api.hpp"
#include "io/task.hpp"
#include "kube/meta.hpp"
#include "plan/action.hpp"

namespace rayway::controller {

// Carries out the actions of one plan for `owner`, and shows each write to the caches.
class Applier {
 public:
  using Record = std::function<void(const kube::Resource&, base::JsonView reply)>;

  Applier(client::Api& api, Record record, kube::Meta owner)
      : api_(api), record_(std::move(record)), owner_(std::move(owner)) {}

  // Replaces the owner's status, unless the owner has changed.
  io::Task<base::Result<>> write_status(kube::Resource kind, json::object status);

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
  Outcome replace(const plan::Action& action, std::string uid);
  Outcome read_log(const plan::Action& action);
  plan::Outcome settle(const plan::Action& action, const base::Result<json::value>& reply);
  [[nodiscard]] std::string path_of(const plan::Action& action) const;

  client::Api& api_;
  Record record_;
  kube::Meta owner_;
};

}  // namespace rayway::controller
