#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/json.hpp"
#include "base/result.hpp"
#include "http/message.hpp"
#include "io/task.hpp"
#include "kube/api_error.hpp"
#include "kube/kubeconfig.hpp"

namespace rayway::client {

struct ApiOptions {
  std::string user_agent = "rayway";
  std::size_t max_in_flight = 32;
  double qps = 0;  // 0 means no limit.
  int burst = 1;
  // For each attempt, from when it is admitted.
  base::Duration timeout = std::chrono::seconds(30);
};

// Requests so far, by method and then by status code or "<error>".
using RequestCounts = std::map<std::pair<std::string, std::string>, std::uint64_t>;

// The Kubernetes API. A refusal is an error of kind `remote` (see kube/api_error.hpp). After one of
// kind `io`, `timeout` or `cancelled`, a write may or may not have happened. Requests wait their
// turn, and are repeated a few times if the server says when to come back.
class Api {
 public:
  // A reply's tree lives in an arena that its copies share: project it, do not keep parts of it.
  using Reply = io::Task<base::Result<json::value>>;

  static base::Result<Api> open(kube::Connection connection, ApiOptions options = {});
  Api(Api&&) noexcept;
  ~Api();

  Reply get(std::string path);
  Reply create(std::string path, std::string body);
  Reply replace(std::string path, std::string body);
  Reply merge_patch(std::string path, std::string body);
  // `body` holds DeleteOptions, or is empty.
  Reply remove(std::string path, std::string body = {});
  io::Task<base::Result<std::string>> get_text(std::string path);

  // Asked just before each of the writes above is sent; on false it fails as `cancelled`.
  void set_write_guard(std::function<bool()> may_write);

  // These two pass the queue, the rate limit and the write guard, and never wait to try again.
  Reply send_urgently(std::string method, std::string path, std::string body,
                      base::Instant deadline);
  // Hands over the body as it arrives, until it ends or `on_data` returns false.
  io::Task<base::Result<>> watch(std::string path, base::Instant deadline,
                                 std::function<bool(std::string_view)> on_data);

  // One attempt at a `proxy` subresource. The reply may be the pod's, so it is small, any status
  // is a success, and a 401 says nothing of our credentials.
  io::Task<base::Result<http::Response>> get_proxied(std::string path, http::Headers headers,
                                                     base::Instant deadline);
  // The same for any method, with a reply of up to `reply_bytes`. It obeys the write guard.
  io::Task<base::Result<http::Response>> send_proxied(http::Request request, base::Instant deadline,
                                                      std::size_t reply_bytes);

  [[nodiscard]] const RequestCounts& request_counts() const;
  // HOST:PORT of the server.
  [[nodiscard]] std::string host() const;

 private:
  struct State;
  explicit Api(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace rayway::client
