#pragma once

#include <cstdint>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "ray/head_access.hpp"

// One exchange of the operator with a head, about the cluster itself.
namespace rayway::ray {

struct HeadQuestion {
  enum class Kind : std::uint8_t { activity, drain };

  Kind kind = Kind::activity;
  base::Time asked_at;
  // The uid of the head's pod.
  std::string head;
  std::string ip;
  // Its name, if its dashboard is to be asked through the API server.
  std::string proxied_pod;
  int dashboard_port = 0;
  int gcs_port = 0;
  TokenSource token;
  // Each kind has its own, in the answer too.
  json::object details;
};

struct HeadAnswer {
  // Why there is no answer.
  std::string silence;
  // The silence is for want of the right token.
  bool denied = false;
  json::object details;
};

}  // namespace rayway::ray
