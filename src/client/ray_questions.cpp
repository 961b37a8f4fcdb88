#include "client/ray_questions.hpp"

#include "client/ray_activity.hpp"
#include "client/ray_drain.hpp"

namespace rayway::client {

io::Task<ray::HeadAnswer> ask_head(HeadRoute route, ray::HeadQuestion question, std::string token) {
  using Kind = ray::HeadQuestion::Kind;
  if (question.kind == Kind::activity) co_return co_await ask_activity(route, question, token);
  co_return co_await ask_drain(*route.api, route.proxied_pod.ns, std::move(question),
                               std::move(token));
}

}  // namespace rayway::client
