#pragma once

#include <boost/asio/io_context.hpp>

namespace rayway::io {

// For this layer's own use; others call `run`.
boost::asio::io_context& event_loop();

}  // namespace rayway::io
