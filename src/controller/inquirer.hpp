#pragma once

#include <string>

#include "client/api.hpp"
#include "io/semaphore.hpp"
#include "ray/head_question.hpp"
#include "ray/job/question.hpp"
#include "ray/service/question.hpp"

namespace rayway::controller {

// Puts questions to heads, a bounded number at a time.
class Inquirer {
 public:
  explicit Inquirer(client::Api& api);

  // `token` is the head's from the last time, or empty, and is kept up to date. Heads that are
  // `suspect` of not answering wait only for each other.
  io::Task<ray::Answer> ask(std::string ns, ray::Question question, std::string& token,
                            bool suspect);
  io::Task<ray::ServeAnswer> ask(std::string ns, ray::ServeQuestion question, std::string& token,
                                 bool suspect);
  io::Task<ray::HeadAnswer> ask(std::string ns, ray::HeadQuestion question, std::string& token,
                                bool suspect);

 private:
  template <class Answer, class Question>
  io::Task<Answer> put(std::string ns, Question question, std::string& token, bool suspect);

  client::Api& api_;
  io::Semaphore usual_;
  io::Semaphore suspects_;
};

}  // namespace rayway::controller
