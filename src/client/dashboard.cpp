#include "client/dashboard.hpp"

#include <boost/json/parser.hpp>
#include <format>
#include <new>

namespace rayway::client {
namespace {

constexpr std::size_t max_tree_size = 64UZ * 1024 * 1024;

// Throwing is the only way in which a memory resource can refuse.
class CappedMemory final : public boost::container::pmr::memory_resource {
 protected:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (size > max_tree_size - used_) throw std::bad_alloc();
    void* const block = heap_->allocate(size, alignment);
    used_ += size;
    return block;
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    used_ -= size;
    heap_->deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

 private:
  json::storage_ptr heap_;
  std::size_t used_ = 0;
};

}  // namespace

http::Headers dashboard_headers(const std::string& token) {
  http::Headers headers{{"Content-Type", "application/json"}};
  if (!token.empty()) headers.emplace_back("Authorization", "Bearer " + token);
  return headers;
}

std::unexpected<base::Error> unexpected_status(const http::Response& reply) {
  return std::unexpected(base::Error{
      .kind = base::ErrorKind::remote,
      .message = std::format(
          "HTTP status {}{}", reply.status,
          is_denial(reply.status) ? "; the head wants another token than its spec names" : ""),
      .status = reply.status});
}

base::Result<json::value> read_json(const base::Result<http::Response>& reply) {
  if (!reply) return std::unexpected(reply.error());
  if (!reply->ok()) return unexpected_status(*reply);
  try {
    const json::storage_ptr memory = json::make_shared_resource<CappedMemory>();
    json::parse_options options;
    options.max_depth = base::max_json_depth;
    json::parser parser(memory, options);
    parser.reset(memory);
    boost::system::error_code error;
    parser.write(reply->body, error);
    if (error) return base::invalid("its reply is not Ray's");
    return parser.release();
  } catch (const std::bad_alloc&) {
    return base::invalid("its reply is too large");
  }
}

base::Result<json::value> read_object(const base::Result<http::Response>& reply) {
  auto tree = read_json(reply);
  if (tree && !tree->is_object()) return base::invalid("its reply is not Ray's");
  return tree;
}

}  // namespace rayway::client
