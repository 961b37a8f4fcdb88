#include "controller/applier.hpp"

#include <format>
#include <queue>
#include <set>

#include "http/url.hpp"
#include "io/system.hpp"
#include "kube/api_error.hpp"
#include "kube/managed.hpp"
#include "plan/existing.hpp"
#include "ray/token_auth.hpp"

namespace rayway::controller {
namespace {

using plan::Action;
using Kind = plan::Outcome::Kind;

constexpr std::size_t parallel_requests = 8;

plan::Outcome failure(const base::Error& error) {
  return {kube::is_refusal(error) ? Kind::refused : Kind::unknown, error.message};
}

plan::Outcome failure_to_create(const Action& action, const base::Error& error) {
  // A namespace that is missing is named in the error.
  if (!kube::is_not_found(error) || error.message.contains("namespace")) return failure(error);
  return {Kind::refused, std::format("the API server does not serve {}; install or enable that API",
                                     action.resource.api_version)};
}

std::string creation_body(const Action& action) {
  if (action.resource == kube::secrets && !action.body.contains("data")) {
    return base::to_text(ray::with_token(action.body, io::random_bytes(ray::token_size)));
  }
  return base::to_text(plan::is_kept_in_line(action.resource) ? kube::with_record(action.body)
                                                              : action.body);
}

}  // namespace

struct Applier::Batch {
  std::span<const Action> actions;
  std::vector<plan::Outcome> outcomes;
  std::queue<std::size_t> waiting;
  std::set<std::string_view> failed_subjects;
};

// The API server takes only the status from the body, and the version to check.
io::Task<base::Result<>> Applier::write_status(kube::Resource kind, json::object status) {
  std::string body = base::to_text(
      {{"apiVersion", kind.api_version},
       {"kind", kind.kind},
       {"metadata",
        {{"name", owner_.key.name}, {"resourceVersion", std::to_string(owner_.version)}}},
       {"status", std::move(status)}});
  const auto reply = co_await api_.replace(kind.path(owner_.key) + "/status", std::move(body));
  if (!reply) co_return std::unexpected(reply.error());
  record_(kind, *reply);
  co_return base::Result<>();
}

io::Task<std::vector<plan::Outcome>> Applier::apply(std::span<const Action> actions) {
  Batch batch{.actions = actions, .outcomes = std::vector<plan::Outcome>(actions.size())};
  for (const bool later : {false, true}) {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      if (plan::follows_others(actions[i].resource) == later) batch.waiting.push(i);
    }
    io::TaskGroup lanes;
    while (lanes.size() < std::min(batch.waiting.size(), parallel_requests))
      lanes.spawn(drain(batch));
    co_await lanes.join();
  }
  co_return std::move(batch.outcomes);
}

io::Task<> Applier::drain(Batch& batch) {
  while (!batch.waiting.empty()) {
    const std::size_t position = batch.waiting.front();
    batch.waiting.pop();
    const Action& action = batch.actions[position];
    if (batch.failed_subjects.contains(action.subject)) continue;
    batch.outcomes[position] = co_await perform(action);
    if (batch.outcomes[position].failed()) batch.failed_subjects.insert(action.subject);
  }
}

Applier::Outcome Applier::perform(const Action& action) {
  switch (action.verb) {
    case Action::Verb::create:
      co_return co_await create(action);
    case Action::Verb::ensure:
      co_return co_await ensure(action);
    case Action::Verb::read_log:
      co_return co_await read_log(action);
    case Action::Verb::patch:
      co_return settle(action,
                       co_await api_.merge_patch(path_of(action), base::to_text(action.body)));
    case Action::Verb::remove:
      co_return settle(action, co_await api_.remove(path_of(action), base::to_text(action.body)));
  }
  std::unreachable();
}

// Whatever the error, the object may be there: from this request or from an earlier one whose
// reply was lost, and which now fills the quota.
Applier::Outcome Applier::create(const Action& action) {
  const auto created =
      co_await api_.create(action.resource.path(owner_.key.ns), creation_body(action));
  if (created) co_return settle(action, created);
  auto live = co_await api_.get(path_of(action));
  if (live) co_return co_await take_over(action, std::move(*live));
  if (kube::is_not_found(live.error())) co_return failure_to_create(action, created.error());
  co_return plan::Outcome{Kind::unknown, created.error().message};
}

Applier::Outcome Applier::ensure(const Action& action) {
  auto live = co_await api_.get(path_of(action));
  if (live && plan::must_replace(action, *live, owner_)) {
    co_return co_await replace(action, base::JsonView(*live)["metadata"]["uid"].string());
  }
  if (live) co_return co_await take_over(action, std::move(*live));
  if (!kube::is_not_found(live.error())) co_return failure(live.error());
  if (action.optional) co_return plan::Outcome{Kind::needless};
  co_return co_await create(action);
}

Applier::Outcome Applier::take_over(const Action& action, json::value live) {
  const auto patch = plan::take_over(action, live, owner_);
  if (!patch) co_return plan::Outcome{Kind::refused, patch.error().message};
  if (!*patch) {
    record_(action.resource, live);
    co_return plan::Outcome{Kind::needless};
  }
  const auto patched = co_await api_.merge_patch(path_of(action), base::to_text(**patch));
  if (!patched) co_return failure(patched.error());
  record_(action.resource, *patched);
  co_return plan::Outcome{Kind::needless};
}

// Cut short, it is taken up by the next `ensure`, which finds the object terminating or absent.
Applier::Outcome Applier::replace(const Action& action, std::string uid) {
  json::object options;
  base::object_at(options, "preconditions")["uid"] = uid;
  auto gone = co_await api_.remove(path_of(action), base::to_text(options));
  if (const auto patch = gone ? plan::release_patch(*gone) : std::nullopt) {
    gone = co_await api_.merge_patch(path_of(action), base::to_text(*patch));
  }
  if (!gone && !kube::is_not_found(gone.error())) co_return failure(gone.error());
  const auto created =
      co_await api_.create(action.resource.path(owner_.key.ns), creation_body(action));
  co_return created ? settle(action, created) : failure(created.error());
}

// The log only enriches a message, so doing without it is no failure.
Applier::Outcome Applier::read_log(const Action& action) {
  std::string path = path_of(action) + "/log";
  for (char separator = '?'; const auto& [key, value] : action.body) {
    path += std::format("{}{}={}", std::exchange(separator, '&'), std::string_view(key),
                        http::percent_encode(value.as_string()));
  }
  auto log = co_await api_.get_text(std::move(path));
  co_return plan::Outcome{Kind::done, std::move(log).value_or("")};
}

plan::Outcome Applier::settle(const Action& action, const base::Result<json::value>& reply) {
  if (reply && plan::had_no_effect(action, *reply)) {
    return {Kind::refused,
            "the API server or a webhook drops the change; remove what it does not support"};
  }
  if (reply) {
    record_(action.resource, *reply);
    return {Kind::done};
  }
  if (kube::is_not_found(reply.error()) || kube::is_conflict(reply.error()))
    return {Kind::needless};
  return failure(reply.error());
}

std::string Applier::path_of(const Action& action) const {
  return action.resource.path(kube::Key{owner_.key.ns, action.name});
}

}  // namespace rayway::controller
