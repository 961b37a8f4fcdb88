#pragma once

#include <cstdint>
#include <string>

#include "http/message.hpp"
#include "ray/target.hpp"
#include "route/request_kind.hpp"
#include "route/route.hpp"

namespace rayway::route {

struct Refusal {
  enum class Kind : std::uint8_t {
    no_access,  // One and the same for absent, forbidden and suspended targets.
    forbidden,  // The request itself is not allowed: a foreign origin, GCS without the opt-in.
    bad_request,
    absent,
    suspended,
    unusable,
    finished,
    starting,     // Held for as long as the caller can wait.
    unavailable,  // Passing: the head or the API server does not answer, or a limit is reached.
  };

  Kind kind = Kind::no_access;
  // Names the object, the cause and the fix.
  std::string message;

  bool operator==(const Refusal&) const = default;
};

// For metrics and logs.
std::string_view to_string(Refusal::Kind kind);

// The reply that makes the sender of `request` show the message: a trailers-only status for gRPC,
// a page for a browser, else text. Ray Client's ping and Datapath need gateway/ray_client.hpp.
http::Response render(const Refusal& refusal, const http::Request& request);

// `failure` is why no connection to the head could be made, or why it broke.
Refusal unreachable(const Route& route, Service service, std::string_view failure);
Refusal still_starting(const Route& route);
Refusal not_found(const ray::Target& target);
Refusal suspended_cluster(const Route& route);
Refusal cannot_wake(const Route& route, std::string_view why);
Refusal unusable_cluster(const Route& route);
Refusal finished_job(const Route& route);
Refusal gcs_not_exposed(const Route& route);
Refusal not_a_ray_call(const Route& route);
// All that the public is told about a Serve application that does not answer.
Refusal application_down();

}  // namespace rayway::route
