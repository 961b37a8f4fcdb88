#include "http/http1.hpp"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <concepts>

namespace rayway::http {
namespace {

namespace beast = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

// As in HTTP/2 (RFC 9113, 6.5.2). An empty field takes four bytes to send and far more to keep.
constexpr std::size_t header_overhead = 32;

bool breaks_line(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c == '\r' || c == '\n' || c == '\0'; });
}

void append_headers(std::string& text, const Headers& headers) {
  for (const Header& header : headers) {
    text.append(header.name).append(": ").append(header.value).append("\r\n");
  }
}

void append_body(std::string& text, const std::string& body) {
  text.append("Content-Length: ").append(std::to_string(body.size())).append("\r\n\r\n");
  text.append(body);
}

std::unexpected<base::Error> malformed(const error_code& error) {
  return std::unexpected(base::Error{.kind = base::ErrorKind::io,
                                     .message = "cannot read the HTTP message: " + error.message(),
                                     .status = error == beast::error::header_limit ? 431 : 400});
}

}  // namespace

base::Result<std::string> serialize(const Request& request, std::string_view host) {
  if (breaks_line(request.target) || request.target.contains(' ')) {
    return base::invalid("the request's path holds a space or a line break; percent-encode it");
  }
  std::size_t size = 128 + request.target.size() + host.size() + request.body.size();
  for (const Header& header : request.headers) {
    if (breaks_line(header.name) || breaks_line(header.value)) {
      return base::invalid("the header " + header.name + " holds a line break; remove it");
    }
    size += header.name.size() + header.value.size() + 4;
  }
  std::string text;
  text.reserve(size);
  text.append(request.method).append(" ").append(request.target).append(" HTTP/1.1\r\n");
  text.append("Host: ").append(host).append("\r\n");
  append_headers(text, request.headers);
  if (request.body.empty() && (request.method == "GET" || request.method == "CONNECT")) {
    text.append("\r\n");
  } else {
    append_body(text, request.body);
  }
  return text;
}

std::string status_line(const Response& response) {
  const auto status = beast::int_to_status(static_cast<unsigned>(response.status));
  const bool standard = response.reason.empty() || breaks_line(response.reason);
  std::string text = "HTTP/1.1 " + std::to_string(response.status) + " ";
  return text.append(standard ? beast::obsolete_reason(status) : Text(response.reason))
      .append("\r\n");
}

std::string serialize(const Response& response, bool keep_alive) {
  std::string text = status_line(response);
  append_headers(text, response.headers);
  if (!keep_alive) text.append("Connection: close\r\n");
  append_body(text, response.body);
  return text;
}

template <class Message>
class Parser<Message>::Engine final : public beast::basic_parser<std::same_as<Message, Request>> {
 public:
  explicit Engine(const ParserOptions& options)
      : header_room_(options.header_bytes),
        body_bytes_(options.body_bytes),
        on_body_(options.on_body) {
    this->header_limit(static_cast<std::uint32_t>(options.header_bytes));
    this->body_limit(boost::none);
    this->skip(options.head_only);
  }

  Message& message() { return message_; }
  [[nodiscard]] Framing framing() const {
    const auto length = this->content_length();
    return {old_version_, this->chunked(), length ? std::optional(*length) : std::nullopt};
  }

  [[nodiscard]] bool is_interim() const {
    if constexpr (std::same_as<Message, Response>) {
      return this->is_done() && message_.status / 100 == 1 && message_.status != 101;
    }
    return false;
  }

 private:
  void on_request_impl(beast::verb, Text method, Text target, int version, error_code&) override {
    old_version_ = version < 11;
    if constexpr (std::same_as<Message, Request>) {
      message_.method = method;
      message_.target = target;
    }
  }

  void on_response_impl(int status, Text reason, int, error_code&) override {
    if constexpr (std::same_as<Message, Response>) {
      message_.status = status;
      if (reason != beast::obsolete_reason(beast::int_to_status(static_cast<unsigned>(status))))
        message_.reason = reason;
    }
  }

  void on_field_impl(beast::field, Text name, Text value, error_code& error) override {
    const std::size_t size = name.size() + value.size() + header_overhead;
    if (size > header_room_) {
      error = beast::error::header_limit;
      return;
    }
    header_room_ -= size;
    message_.headers.emplace_back(name, value);
  }

  std::size_t on_body_impl(Text bytes, error_code& error) override {
    if (on_body_) {
      on_body_(bytes);
      return bytes.size();
    }
    if (message_.body.size() + bytes.size() > body_bytes_) {
      error = beast::error::body_limit;
      return 0;
    }
    message_.body.append(bytes);
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_trailer_field_impl(beast::field, Text, Text, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  std::size_t header_room_;
  std::size_t body_bytes_;
  std::function<void(std::string_view)> on_body_;
  bool old_version_ = false;
  Message message_;
};

template <class Message>
Parser<Message>::Parser(ParserOptions options)
    : options_(std::move(options)), engine_(std::make_unique<Engine>(options_)) {}

template <class Message>
Parser<Message>::Parser(Parser&&) noexcept = default;

template <class Message>
Parser<Message>::~Parser() = default;

template <class Message>
base::Result<> Parser<Message>::feed(std::string_view bytes) {
  if (bytes.empty()) {
    error_code error;
    if (has_head()) engine_->put_eof(error);
    if (done()) return {};
    return base::fail(base::ErrorKind::io, "the peer closed the connection before it had finished");
  }
  if (!unparsed_.empty()) bytes = unparsed_.append(bytes);
  const auto used = parse(bytes);
  if (!used) return std::unexpected(used.error());
  unparsed_ = std::string(bytes.substr(*used));
  unparsed_.shrink_to_fit();
  // Beast does not bound the line that opens a chunk.
  if (!done() && unparsed_.size() > options_.header_bytes) {
    return malformed(beast::error::header_limit);
  }
  return {};
}

template <class Message>
base::Result<std::size_t> Parser<Message>::parse(std::string_view bytes) {
  std::size_t used = 0;
  while (used < bytes.size() && !done()) {
    const bool had_head = has_head();
    error_code error;
    used += engine_->put(boost::asio::const_buffer(&bytes[used], bytes.size() - used), error);
    if (error == beast::error::need_more) break;
    if (error) return malformed(error);
    if (engine_->is_interim()) engine_ = std::make_unique<Engine>(options_);
    if (!had_head && has_head() && options_.on_head) options_.on_head();
  }
  return used;
}

template <class Message>
bool Parser<Message>::has_head() const {
  return engine_->is_header_done();
}

template <class Message>
bool Parser<Message>::done() const {
  return engine_->is_done();
}

template <class Message>
Message& Parser<Message>::message() {
  return engine_->message();
}

template <class Message>
Framing Parser<Message>::framing() const {
  return engine_->framing();
}

template <class Message>
bool Parser<Message>::keep_alive() const {
  return engine_->keep_alive();
}

template class Parser<Request>;
template class Parser<Response>;

}  // namespace rayway::http
