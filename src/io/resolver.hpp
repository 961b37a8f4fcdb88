#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <vector>

#include "base/result.hpp"
#include "http/url.hpp"
#include "io/task.hpp"

namespace rayway::io {

using Endpoint = boost::asio::ip::tcp::endpoint;

// Looks in /etc/hosts and then in DNS. The result is never empty.
Task<base::Result<std::vector<Endpoint>>> resolve(http::Address address, base::Instant deadline);

}  // namespace rayway::io
