#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "client/api.hpp"
#include "io/task.hpp"
#include "kube/resource.hpp"

namespace rayway::client {

struct WatchOptions {
  // A field selector.
  std::string fields;
  // For a command that reports failures itself: called when `synced` or `last_error` may have
  // changed. They are then not logged, and carry no advice for a server's administrator.
  std::function<void()> on_progress;
  // Logs failures even so, except that the watch is forbidden.
  bool logs_failures = false;
};

// Lists and watches one collection, and tells its subclass what a kube::Store needs to hear.
class Reflector {
 public:
  // An empty `ns` means every namespace.
  Reflector(Api& api, kube::Resource resource, std::string ns, std::string selector,
            WatchOptions options = {});
  virtual ~Reflector() = default;
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;

  // Until cancelled. Failures are logged once and retried.
  io::Task<> run();

  [[nodiscard]] bool synced() const { return synced_; }
  [[nodiscard]] const std::optional<base::Error>& last_error() const { return last_error_; }

 private:
  class Session;

  virtual void begin_relist() = 0;
  virtual void add_listed(base::JsonView object) = 0;
  virtual void finish_relist(std::uint64_t version) = 0;
  virtual void apply(base::JsonView object) = 0;
  virtual void remove(const kube::Meta& meta) = 0;
  virtual void advance(std::uint64_t version) = 0;

  Api& api_;
  kube::Resource resource_;
  std::string ns_;
  std::string selector_;
  WatchOptions options_;
  bool synced_ = false;
  std::optional<base::Error> last_error_;
};

}  // namespace rayway::client
