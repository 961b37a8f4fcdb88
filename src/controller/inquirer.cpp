#include "controller/inquirer.hpp"

#include "client/head_token.hpp"
#include "client/ray_jobs.hpp"
#include "client/ray_questions.hpp"
#include "client/ray_serve.hpp"
#include "io/file_limit.hpp"
#include "io/system.hpp"

namespace rayway::controller {
namespace {

// Each takes a descriptor; a quarter of the limit is left for the API server.
std::size_t places(std::size_t wanted, std::size_t quarters) {
  return std::min(wanted, io::raise_file_limit() / 4 * quarters);
}

}  // namespace

Inquirer::Inquirer(client::Api& api)
    : api_(api), usual_(places(4096, 2)), suspects_(places(1024, 1)) {}

template <class Answer, class Question>
io::Task<Answer> Inquirer::put(std::string ns, Question question, std::string& token,
                               bool suspect) {
  io::Semaphore& queue = suspect ? suspects_ : usual_;
  const auto permit = co_await queue.acquire();
  if (token.empty()) {
    auto read =
        co_await client::head_token(api_, ns, question.token, io::now() + std::chrono::seconds(10));
    if (!read) co_return Answer{.silence = read.error().message};
    token = std::move(*read);
  }
  const client::HeadRoute route{&api_, {ns, question.proxied_pod}, question.ip};
  Answer answer = co_await client::ask_head(route, std::move(question), token);
  if (answer.denied) token.clear();
  co_return answer;
}

io::Task<ray::Answer> Inquirer::ask(std::string ns, ray::Question question, std::string& token,
                                    bool suspect) {
  return put<ray::Answer>(std::move(ns), std::move(question), token, suspect);
}

io::Task<ray::ServeAnswer> Inquirer::ask(std::string ns, ray::ServeQuestion question,
                                         std::string& token, bool suspect) {
  return put<ray::ServeAnswer>(std::move(ns), std::move(question), token, suspect);
}

io::Task<ray::HeadAnswer> Inquirer::ask(std::string ns, ray::HeadQuestion question,
                                        std::string& token, bool suspect) {
  return put<ray::HeadAnswer>(std::move(ns), std::move(question), token, suspect);
}

}  // namespace rayway::controller
