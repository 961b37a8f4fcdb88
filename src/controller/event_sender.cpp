#include "controller/event_sender.hpp"

#include "base/text.hpp"
#include "io/log.hpp"
#include "io/system.hpp"

namespace rayway::controller {
namespace {

constexpr std::size_t max_pending = 4096;
constexpr std::size_t max_message_size = 1024;

}  // namespace

void EventSender::send(const kube::Resource& kind, const kube::Meta& object, plan::Event event) {
  event.message = base::abbreviate(event.message, max_message_size);
  (event.warning ? io::log::warn : io::log::info)(
      event.message,
      {{"reason", event.reason}, {"kind", kind.kind}, {"object", object.key.text()}});
  if (pending_.size() >= max_pending) return;
  // A warning explains a fault that someone may be looking at now.
  const auto place = event.warning ? pending_.begin() : pending_.end();
  pending_.insert(place, {kind, object, std::move(event), io::wall_time()});
  added_.notify();
}

io::Task<> EventSender::run() {
  while (co_await added_.wait()) {
    while (!pending_.empty()) {
      const Pending next = std::move(pending_.front());
      pending_.pop_front();
      const auto reply = co_await api_.create(kube::events.path(next.object.key.ns), next.body());
      if (reply) continue;
      if (co_await io::cancelled()) co_return;
      io::log::debug("cannot post an event", {{"error", reply.error().message}});
    }
  }
}

std::string EventSender::Pending::body() const {
  const std::string stamp = base::format_time(time);
  return base::to_text({{"metadata", {{"generateName", object.key.name + "-"}}},
                        {"involvedObject",
                         {{"apiVersion", kind.api_version},
                          {"kind", kind.kind},
                          {"namespace", object.key.ns},
                          {"name", object.key.name},
                          {"uid", object.uid}}},
                        {"type", event.warning ? "Warning" : "Normal"},
                        {"reason", event.reason},
                        {"message", event.message},
                        {"source", {{"component", "rayway"}}},
                        {"reportingComponent", "rayway"},
                        {"count", 1},
                        {"firstTimestamp", stamp},
                        {"lastTimestamp", stamp}});
}

}  // namespace rayway::controller
