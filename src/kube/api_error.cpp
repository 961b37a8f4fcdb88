#include "kube/api_error.hpp"

#include "base/text.hpp"

namespace rayway::kube {
namespace {

constexpr std::size_t max_message_bytes = 4096;
constexpr std::size_t max_quoted_bytes = 200;

bool has_status(const base::Error& error, int status) {
  return error.kind == base::ErrorKind::remote && error.status == status;
}

}  // namespace

base::Error read_status(base::JsonView status) {
  return {.kind = base::ErrorKind::remote,
          .message = base::abbreviate(status["message"].text(), max_message_bytes),
          .status = static_cast<int>(status["code"].integer().value_or(500)),
          .reason = status["reason"].string()};
}

base::Error read_failure(int status, std::string_view body) {
  const json::value parsed = base::parse_json(body).value_or(nullptr);
  base::Error error = read_status(parsed);
  error.status = status;
  if (error.message.empty()) {
    error.message = "the server answered " + std::to_string(status);
    if (!body.empty()) error.message += ": " + base::abbreviate(base::trim(body), max_quoted_bytes);
  }
  return error;
}

bool is_refusal(const base::Error& error) {
  return error.kind == base::ErrorKind::remote && error.status < 500;
}

bool is_not_found(const base::Error& error) { return has_status(error, 404); }

bool is_conflict(const base::Error& error) {
  return has_status(error, 409) && !is_already_exists(error);
}

bool is_already_exists(const base::Error& error) {
  return has_status(error, 409) && error.reason == "AlreadyExists";
}

bool is_forbidden(const base::Error& error) { return has_status(error, 403); }

}  // namespace rayway::kube
