#pragma once

#include <cstddef>
#include <string>

#include "client/api.hpp"
#include "http/message.hpp"
#include "io/http_client.hpp"
#include "io/task.hpp"
#include "kube/meta.hpp"

namespace rayway::client {

// The way to a head pod: to its address, or if `proxied_pod` has a name, through the API server.
struct HeadRoute {
  Api* api = nullptr;
  kube::Key proxied_pod;
  std::string ip;

  [[nodiscard]] bool is_proxied() const { return !proxied_pod.name.empty(); }
};

// HTTP to one port of a head. Any status of the head's is a success; the API server's is not.
class HeadLine {
 public:
  HeadLine(HeadRoute route, int port);

  io::Task<base::Result<http::Response>> send(http::Request request, base::Duration timeout,
                                              std::size_t reply_bytes);

 private:
  HeadRoute route_;
  int port_;
  io::HttpClient direct_;
};

}  // namespace rayway::client
