#pragma once

#include <optional>
#include <string>

#include "client/api.hpp"
#include "gateway/context.hpp"
#include "gateway/directory.hpp"
#include "ray/service/claims.hpp"

namespace rayway::gateway {

// Keeps the operator from deleting a replaced cluster, or letting one sleep, while this replica has
// requests open to it. A claim is also all it takes to wake one, so the gateway needs no right to
// change a cluster. Without such requests it writes nothing.
class Claimant {
 public:
  // Without a `lease` it only clears the pool of proxies that are gone.
  Claimant(client::Api& api, std::optional<kube::Key> lease, const Directory& directory,
           Context& context);

  // Until cancelled; then it withdraws its claim.
  io::Task<> run();

 private:
  ray::ClaimMarks find_marks();
  io::Task<> publish(ray::ClaimMarks marks);

  client::Api& api_;
  std::optional<kube::Key> lease_;
  const Directory& directory_;
  Context& context_;
  std::string replica_;
  json::value last_seen_;
  // Nothing after a write that may or may not have happened.
  std::optional<ray::ClaimMarks> published_ = ray::ClaimMarks();
  base::Instant renewal_;
};

}  // namespace rayway::gateway
