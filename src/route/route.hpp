#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kube/meta.hpp"
#include "ray/target.hpp"

namespace rayway::route {

// What a head listens for.
enum class Service : std::uint8_t { client, dashboard, gcs, serve_http, serve_grpc };

// For a head that runs Ray's own TLS, which is mutual and covers `client` and `gcs`. PEM text.
struct HeadTls {
  std::string authorities;
  std::string certificate;
  std::string key;

  bool operator==(const HeadTls&) const = default;
};

// A pod on which Serve takes requests.
struct Proxy {
  // Each is a uid.
  std::string pod;
  std::string cluster;
  std::string host;
  std::uint16_t http_port = 0;
  std::uint16_t grpc_port = 0;

  bool operator==(const Proxy&) const = default;
};

// One cluster of a RayService, with its percentage of the requests.
struct Backend {
  int weight = 0;
  std::vector<Proxy> proxies;

  bool operator==(const Backend&) const = default;
};

// How to reach one cluster, and who may. A job's or a service's route is a copy of its present
// cluster's. A service has a second one, for its applications.
struct Route {
  enum class State : std::uint8_t {
    starting,  // Callers wait.
    serving,   // `host` is set, unless it `balances`.
    suspended,
    unusable,  // It will not serve until someone acts.
    finished,  // A job that has ended, and whose cluster is gone.
  };

  // For an owner that has none, the owner's key, which messages then show.
  kube::Key cluster;
  // The job or service; empty in a cluster's own route.
  std::string owner;
  ray::Role role = ray::Role::cluster;
  bool has_cluster = true;
  State state = State::starting;
  // While starting, what it waits for; if unusable, the cause and the fix. Not for anonymous eyes.
  std::string detail;
  // An IP address, or a name for a cluster given on the command line.
  std::string host;
  // Changes when Ray starts anew; empty where that cannot be known.
  std::string incarnation;
  std::array<std::uint16_t, 5> ports{10001, 8265, 6379, 8000, 9000};
  // Opens this cluster alone. Empty if it has none.
  std::string token;
  // A service's, which outlasts its clusters. No head sees it.
  std::string owners_token;
  // False if `token` is only the gateway's: with authentication off, Ray 2.61 refuses any token.
  bool head_takes_token = true;
  std::optional<HeadTls> tls;
  bool exposes_gcs = false;
  bool public_serve = false;
  // For a cluster that may sleep: what a caller's claim on it names.
  std::string sleep_mark;
  // It is `starting`, but only a claim makes it start.
  bool asleep = false;
  std::vector<Backend> backends;

  // What it is the route of.
  [[nodiscard]] ray::Target object() const {
    return {role, {cluster.ns, owner.empty() ? cluster.name : owner}};
  }
  // Whether requests go to `backends`, and not to the head.
  [[nodiscard]] bool balances() const { return role == ray::Role::serve; }
  [[nodiscard]] std::uint16_t port(Service service) const {
    return ports.at(std::to_underlying(service));
  }
  // What the head is shown, or nothing.
  [[nodiscard]] std::string_view head_token() const {
    return head_takes_token ? std::string_view(token) : "";
  }
  bool operator==(const Route&) const = default;
};

}  // namespace rayway::route
