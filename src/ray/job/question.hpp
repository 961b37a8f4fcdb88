#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "ray/head_access.hpp"
#include "ray/job/report.hpp"

// One exchange of the operator with a head's Jobs API.
namespace rayway::ray {

// Each kind first asks for the session, and then for the job.
struct Question {
  enum class Kind : std::uint8_t { look, submit, stop, read_log };

  Kind kind = Kind::look;
  base::Time asked_at;
  // The head pod's uid and address.
  std::string head;
  std::string ip;
  // Its name, if it is to be asked through the API server.
  std::string proxied_pod;
  int port = 0;
  TokenSource token;
  // If the head has another, nothing is done.
  std::optional<std::string> session;
  std::string job_id;
  std::string submission;
};

struct Answer {
  // Why there is none; empty if there is.
  std::string silence;
  // The silence is for want of the right token.
  bool denied = false;
  std::string session;
  // Nothing if Ray does not know the job.
  std::optional<JobReport> job;
  // Ray's reasons not to take the submission.
  std::string refusal;
  // Ray has agreed to stop the job.
  bool stopping = false;
  std::string log;
};

}  // namespace rayway::ray
