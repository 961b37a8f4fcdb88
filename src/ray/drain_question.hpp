#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"

// One exchange of the operator with GCS, for workers that do not drain themselves.
namespace rayway::ray {

struct DrainQuestion {
  struct Worker {
    std::string pod;
    std::string ip;
    base::Time deadline;
  };

  std::string head_pod;
  std::string ip;
  int port = 0;
  // The Secret with a certificate for a head that runs Ray's TLS.
  std::string tls_secret;
  std::vector<Worker> workers;
};

struct DrainAnswer {
  // Why the head did not take the request.
  std::string silence;
  // The pods that hold no live Ray node.
  std::set<std::string> drained;
};

}  // namespace rayway::ray
