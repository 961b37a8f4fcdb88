#pragma once

#include "client/api.hpp"
#include "io/semaphore.hpp"
#include "kube/meta.hpp"
#include "ray/service/claims.hpp"

namespace rayway::controller {

// Reads which clusters the gateway's replicas still use. All services share one read.
class ClaimReader {
 public:
  ClaimReader(client::Api& api, kube::Key lease) : api_(api), lease_(std::move(lease)) {}

  // Makes `claims` current.
  io::Task<> refresh();
  [[nodiscard]] const base::Result<ray::ClaimMarks>& claims() const { return claims_; }
  [[nodiscard]] const ray::ClaimMarks& witnessed() const { return ledger_.witnessed(); }
  // When the last finished read began.
  [[nodiscard]] base::Time read_at() const { return read_at_; }

 private:
  client::Api& api_;
  kube::Key lease_;
  io::Semaphore turn_{1};
  ray::ClaimLedger ledger_;
  base::Result<ray::ClaimMarks> claims_ = base::invalid("it has not been read yet");
  base::Instant fresh_until_;
  base::Time read_at_;
};

}  // namespace rayway::controller
