#pragma once

#include <map>
#include <memory>
#include <string>

#include "gateway/routes.hpp"
#include "io/task.hpp"
#include "ray/service/claims.hpp"

namespace rayway::gateway {

// Which clusters have authenticated requests open through this replica, or had a moment ago.
class Visits {
 public:
  // The request counts for as long as this is kept.
  using Ticket = std::shared_ptr<const void>;

  Ticket begin(const route::Route& route);
  // Of those clusters, the marks of the ones that may sleep. Forgets visits that are over.
  ray::ClaimMarks sweep(const Routes& routes, base::Instant now);

  // Notified when a cluster that may sleep gets its first visitor.
  io::Signal arrival;
  // Why claims cannot be made until someone acts, if they cannot.
  std::string fault;

 private:
  struct Visit {
    Ticket ticket = std::make_shared<char>();
    bool fresh = true;
    base::Instant last_seen;
  };

  std::map<kube::Key, Visit> visits_;
};

}  // namespace rayway::gateway
