#pragma once

#include <deque>
#include <string>

#include "base/time.hpp"
#include "client/api.hpp"
#include "io/task.hpp"
#include "kube/meta.hpp"
#include "kube/resource.hpp"
#include "plan/action.hpp"

namespace rayway::controller {

// Logs events and posts them one at a time, so that they never crowd out real work. When too
// many wait, or the API refuses one, only the log has it.
class EventSender {
 public:
  explicit EventSender(client::Api& api) : api_(api) {}

  void send(const kube::Resource& kind, const kube::Meta& object, plan::Event event);
  // Until cancelled.
  io::Task<> run();

 private:
  struct Pending {
    kube::Resource kind;
    kube::Meta object;
    plan::Event event;
    base::Time time;

    [[nodiscard]] std::string body() const;
  };

  client::Api& api_;
  std::deque<Pending> pending_;
  io::Signal added_;
};

}  // namespace rayway::controller
