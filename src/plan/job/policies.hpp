#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plan/job/pass.hpp"

namespace rayway::plan::job {

// starting.cpp
void plan_start(Pass& pass);
void plan_initializing(Pass& pass);
void plan_waiting(Pass& pass);

// gang.cpp: what a batch scheduler needs to know of the cluster and the submitter together.
void plan_gang(Pass& pass);
// Nothing once that is in place for `cluster`; until then, why the last try failed, if it did.
std::optional<std::string> ensure_gang(Pass& pass, const ray::Cluster* cluster);
void note_idle_labels(Pass& pass);

// running.cpp
void plan_running(Pass& pass);

// asking.cpp
bool can_ask(const Pass& pass);
// Asks the head, unless it is being asked or was asked too recently.
void poll(Pass& pass, ray::Question::Kind kind);
void ask_now(Pass& pass, ray::Question::Kind kind);
// The last answer, if it came from the present head.
const ray::Answer* last_answer(const Pass& pass);
// The same if it was asked for at `time` or later. Otherwise the head is asked.
const ray::Answer* answer_since(Pass& pass, base::Time time,
                                ray::Question::Kind kind = ray::Question::Kind::look);
// What the saved session, or the submitter's last words, say of the job.
const ray::JobReport* find_report(const Pass& pass);
void take_report(Pass& pass);
// Why the saved session, and any job in it, is no more.
std::optional<std::string> find_loss(const Pass& pass);
// Records a dashboard's silence. True once the attempt is failing for it.
bool plan_silence(Pass& pass);

// submitter.cpp
// Makes Rayway's submitter if there is none, and says what keeps it from running, if anything.
std::string ensure_submitter(Pass& pass);
void order_submitters(Pass& pass, std::string_view verb);
bool has_running_submitter(const Pass& pass);
// With code 0.
bool has_submitter_exited(const Pass& pass);
// Why no submitter will do anything more, if none will.
std::optional<std::string> find_submitter_end(const Pass& pass);
bool has_submitter_failed(const Pass& pass);

// interruption.cpp
// Suspension and the deadlines. True if the attempt goes no further.
bool plan_interruption(Pass& pass);

// failure.cpp
// Keeps the record, which takes some passes, and then ends the attempt.
void fail_attempt(Pass& pass, std::string_view reason, std::string message,
                  std::string_view detail = {});
void fail_for_loss(Pass& pass, const std::string& cause);

// release.cpp
// Frees what the attempt holds, for a retry or a suspension.
void plan_release(Pass& pass);
void remove_strays(Pass& pass);

// ending.cpp
// Sees to it that nothing of a finished or deleted job runs on in Ray, then drops the finalizer.
void plan_ending(Pass& pass);

// deletion.cpp
void plan_deletion(Pass& pass);

// metadata.cpp
// The finalizer and the URLs. False until they are in place.
bool ensure_metadata(Pass& pass);
void save_session(Pass& pass, const std::string& name);
void remove_finalizer(Pass& pass);

}  // namespace rayway::plan::job
