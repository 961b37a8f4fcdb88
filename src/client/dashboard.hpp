#pragma once

#include <string>

#include "base/json.hpp"
#include "base/result.hpp"
#include "http/message.hpp"

// What the calls to a dashboard's Jobs API and Serve API have in common.
namespace rayway::client {

http::Headers dashboard_headers(const std::string& token);

inline bool is_denial(int status) { return status == 401 || status == 403; }
std::unexpected<base::Error> unexpected_status(const http::Response& reply);
// A head is not trusted, so the size of the tree is bounded, as well as that of the text.
base::Result<json::value> read_json(const base::Result<http::Response>& reply);
base::Result<json::value> read_object(const base::Result<http::Response>& reply);

}  // namespace rayway::client
