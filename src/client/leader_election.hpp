#pragma once

#include <string>

#include "client/api.hpp"
#include "io/task.hpp"
#include "kube/lease.hpp"

namespace rayway::client {

// Leadership by a Lease, under the identity HOSTNAME_RANDOM.
class LeaderElection {
 public:
  LeaderElection(Api& api, kube::Key lease, kube::LeaseTiming timing = {});

  // Waits to become the leader. False if cancelled.
  io::Task<bool> acquire();
  // Renews the lease; returns when it is lost or the task is cancelled.
  io::Task<> hold();
  // Lets another lead at once. Works in a cancelled task, and takes a few seconds at most.
  io::Task<> release();

  // Reads the clock, so it is right even when the process has just been resumed.
  [[nodiscard]] bool is_leading() const;

 private:
  io::Task<base::Result<>> read(base::Instant deadline);
  io::Task<base::Result<>> claim(base::Instant deadline);
  io::Task<> attempt(base::Instant deadline);
  io::Task<> hand_back();

  Api& api_;
  kube::Key key_;
  kube::LeaseTiming timing_;
  kube::Lease lease_;
  std::string last_failure_;
};

}  // namespace rayway::client
