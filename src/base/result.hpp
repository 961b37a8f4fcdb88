#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace rayway::base {

enum class ErrorKind {
  invalid,    // The input is at fault; the same call will fail again.
  io,         // A file, process or connection failed; a request may or may not have taken effect.
  timeout,    // Likewise, by running out of time.
  cancelled,  // The owner stopped the work.
  remote,     // A server answered with a failure; see `status` and `reason`.
};

struct Error {
  ErrorKind kind = ErrorKind::invalid;
  std::string message;
  int status = 0;      // The HTTP status of a `remote` error.
  std::string reason;  // Kubernetes' word for it, such as "AlreadyExists".

  // Errors gain context as they rise.
  [[nodiscard]] Error within(std::string_view context) const {
    Error outer = *this;
    outer.message = std::string(context) + ": " + message;
    return outer;
  }

  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = std::expected<T, Error>;

inline std::unexpected<Error> fail(ErrorKind kind, std::string message) {
  return std::unexpected(Error{.kind = kind, .message = std::move(message)});
}

inline std::unexpected<Error> invalid(std::string message) {
  return fail(ErrorKind::invalid, std::move(message));
}

}  // namespace rayway::base
