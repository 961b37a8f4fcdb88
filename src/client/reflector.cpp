#include "client/reflector.hpp"

#include <array>
#include <boost/json/monotonic_resource.hpp>

#include "base/text.hpp"
#include "http/url.hpp"
#include "io/log.hpp"
#include "io/system.hpp"
#include "kube/framing.hpp"
#include "kube/watcher.hpp"

namespace rayway::client {
namespace {

using Step = kube::Watcher::Step;

// etcd holds 1.5 MiB an object by default, which JSON's escapes can make several times longer.
constexpr std::size_t max_event_bytes = 16UZ * 1024 * 1024;

std::optional<std::uint64_t> version_of(base::JsonView object) {
  return base::parse_number<std::uint64_t>(object["metadata"]["resourceVersion"].text());
}

std::string_view fix_for(const base::Error& error) {
  if (kube::is_not_found(error)) return "install its CRD: rayway crds | kubectl apply -f -";
  if (kube::is_forbidden(error)) {
    return "grant list and watch on it, or name the permitted namespaces with -n "
           "(--watch-namespace)";
  }
  if (error.status == 401) return "renew the credentials";
  return "check the API server and the network to it";
}

}  // namespace

class Reflector::Session {
 public:
  explicit Session(Reflector& owner) : owner_(owner) {}

  io::Task<> run() {
    while (true) {
      const kube::Watcher::Request request = watcher_.next(io::random_number());
      if (!co_await io::sleep(request.delay)) co_return;
      const auto outcome = co_await (request.step == Step::watch ? watch(request) : list(request));
      if (co_await io::cancelled()) co_return;
      if (!outcome) failed(outcome.error());
    }
  }

 private:
  [[nodiscard]] std::string path_of(const kube::Watcher::Request& request) const {
    std::string path = owner_.resource_.path(owner_.ns_) + "?" + request.query;
    if (request.with_selector && !owner_.selector_.empty()) {
      path += "&labelSelector=" + http::percent_encode(owner_.selector_);
    }
    if (request.with_selector && !owner_.options_.fields.empty()) {
      path += "&fieldSelector=" + http::percent_encode(owner_.options_.fields);
    }
    if (!request.continue_token.empty()) {
      path += "&continue=" + http::percent_encode(request.continue_token);
    }
    return path;
  }

  io::Task<base::Result<>> list(const kube::Watcher::Request& request) {
    if (request.step == Step::first_page) owner_.begin_relist();
    const auto text = co_await owner_.api_.get_text(path_of(request));
    if (!text) co_return std::unexpected(text.error());
    co_return take_page(request.step, *text);
  }

  base::Result<> take_page(Step step, std::string_view text) {
    const kube::ListText page = kube::split_list(text);
    const json::value envelope = base::parse_json(page.envelope).value_or(nullptr);
    const auto version = version_of(envelope);
    if (!version) return base::fail(base::ErrorKind::io, "the reply is not a Kubernetes list");
    if (step != Step::probe) {
      for (const std::string_view item : page.items) {
        with_tree(item, [&](base::JsonView object) { owner_.add_listed(object); });
      }
    }
    if (watcher_.listed(*version, base::JsonView(envelope)["metadata"]["continue"].string())) {
      owner_.synced_ = true;
      guarded([&] { owner_.finish_relist(*version); });
      reported_progress();
    }
    return {};
  }

  io::Task<base::Result<>> watch(const kube::Watcher::Request& request) {
    kube::LineSplitter lines(max_event_bytes);
    std::optional<base::Error> reported;
    const std::function on_line = [&](std::string_view line) {
      bool wanted = true;
      with_tree(line, [&](base::JsonView event) { wanted = take_event(event, reported); });
      return wanted;
    };
    const base::Instant started = io::now();
    const auto outcome = co_await owner_.api_.watch(path_of(request), started + request.patience,
                                                    [&](std::string_view bytes) {
                                                      recovered();
                                                      return lines.feed(bytes, on_line);
                                                    });
    watcher_.watch_ended(std::chrono::floor<base::Duration>(io::now() - started));
    if (reported) co_return std::unexpected(*reported);
    co_return outcome;
  }

  // False if the watch must end.
  bool take_event(base::JsonView event, std::optional<base::Error>& reported) {
    const std::string_view type = event["type"].text();
    const base::JsonView object = event["object"];
    if (type == "ERROR") {
      reported = kube::read_status(object);
      return false;
    }
    const auto version = version_of(object);
    if (!version) {
      skipped("it has no resourceVersion");
      return true;
    }
    if (!watcher_.advanced(*version)) return false;
    if (type == "ADDED" || type == "MODIFIED") {
      owner_.apply(object);
    } else if (type == "DELETED") {
      owner_.remove(kube::read_meta(object));
    } else {
      owner_.advance(*version);
    }
    return true;
  }

  // Every watch parses into the same memory; `use` cannot wait, so they never overlap.
  void with_tree(std::string_view text, auto use) {
    json::monotonic_resource arena(arena_memory.data(), arena_memory.size());
    const auto tree = base::parse_json(text, &arena);
    if (tree) {
      guarded([&] { use(*tree); });
    } else {
      skipped(tree.error().message);
    }
  }

  void guarded(auto work) {
    try {
      work();
    } catch (const std::exception& exception) {
      skipped(exception.what());
    }
  }

  void skipped(std::string_view why) const {
    io::log::error("Skipped an object that cannot be read",
                   {{"resource", owner_.resource_.plural}, {"error", why}});
  }

  // False if nobody listens, so that the log must.
  bool reported_progress() {
    if (owner_.options_.on_progress) owner_.options_.on_progress();
    const bool forbidden = owner_.last_error_ && kube::is_forbidden(*owner_.last_error_);
    return owner_.options_.on_progress != nullptr && (forbidden || !owner_.options_.logs_failures);
  }

  void failed(const base::Error& error) {
    watcher_.failed(error);
    // A server that has just learnt of a resource answers 429 until its cache is filled.
    if (kube::is_expired(error) || error.status == 429) return;
    const std::optional<base::Error> last = std::exchange(owner_.last_error_, error);
    if (reported_progress()) return;
    if (!last || last->status != error.status) {
      io::log::error("Cannot follow a resource; retrying", {{"resource", owner_.resource_.plural},
                                                            {"namespace", owner_.ns_},
                                                            {"error", error.message},
                                                            {"fix", fix_for(error)}});
    }
    owner_.last_error_ = error.within(owner_.resource_.plural);
    owner_.last_error_->message.append("; ").append(fix_for(error));
  }

  void recovered() {
    if (!owner_.last_error_) return;
    owner_.last_error_.reset();
    if (reported_progress()) return;
    io::log::info("Following a resource again",
                  {{"resource", owner_.resource_.plural}, {"namespace", owner_.ns_}});
  }

  static inline std::array<unsigned char, 128UZ * 1024> arena_memory;
  Reflector& owner_;
  kube::Watcher watcher_;
};

Reflector::Reflector(Api& api, kube::Resource resource, std::string ns, std::string selector,
                     WatchOptions options)
    : api_(api),
      resource_(resource),
      ns_(std::move(ns)),
      selector_(std::move(selector)),
      options_(std::move(options)) {}

io::Task<> Reflector::run() {
  Session session(*this);
  co_await session.run();
}

}  // namespace rayway::client
