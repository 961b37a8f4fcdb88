#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "plan/cluster/pass.hpp"
#include "ray/validation.hpp"

// The steps of `plan`, each in the file that its comment names.
namespace rayway::plan::cluster {

// networking.cpp: Services and the Ingress.
void plan_networking(Pass& pass);

// access.cpp: the token Secret and the autoscaler's RBAC.
void plan_access(Pass& pass);
// Also access.cpp: the gateway's right to the head's Secrets. No pod waits for it.
void plan_gateway_grant(Pass& pass);

// storage.cpp: what a fault-tolerant head needs before it is made.
void plan_storage(Pass& pass);
// deletion.cpp: the finalizer that has Redis cleaned. True if adding it takes this pass.
bool plan_finalizer(Pass& pass);
void plan_deletion(Pass& pass);

// security.cpp: certificates, NetworkPolicies and Routes.
void plan_security(Pass& pass);

// gang.cpp: what a batch scheduler needs to know of the whole cluster.
void plan_gang(Pass& pass);

// change.cpp: pods that differ from the spec, and the disruption budget.
void plan_change(Pass& pass);

// sleep.cpp: it goes before `find_suspension`, since a cluster sleeps as if it were suspended.
void plan_sleep(Pass& pass);
bool is_asleep(const Pass& pass);

// urls.cpp: the cluster's URLs at the gateway. They wait for a pass that writes no status, which
// would take the version that their patch names.
void note_url_failure(Pass& pass);
void plan_urls(Pass& pass);

// suspension.cpp
enum class Suspension : std::uint8_t { none, under_way, complete };
bool has_begun_suspension(const Pass& pass);
Suspension find_suspension(const Pass& pass);
void plan_suspension(Pass& pass);

// recreate.cpp: sets `pass.recreating` while pods of an earlier spec remain.
void plan_recreate(Pass& pass);

// head.cpp and workers.cpp
void plan_head(Pass& pass);
bool needs_head(const Pass& pass);
bool keeps_head_down(const Pass& pass);
void plan_workers(Pass& pass);

// crashes.cpp: whether to remove a dead pod now. One that follows other early deaths in its
// group stays a while, which keeps its log readable and the API server calm.
bool may_replace(Pass& pass, const ray::Pod& dead);

// joining.cpp: tells waiting workers where the head is, and asks a stuck one why.
void plan_joining(Pass& pass);
// Whether a worker that looks ready is still part of the Ray cluster of an earlier head.
bool follows_earlier_head(const Pass& pass, const ray::Pod& worker);
// The head's address once cluster DNS gives it out, or nothing.
std::string_view published_head(const Pass& pass);

// readiness.cpp
struct Readiness {
  bool ready = false;
  std::string reason;
  std::string message;
};
Readiness assess_readiness(const Pass& pass, Suspension suspension);

// status.cpp
void plan_status(Pass& pass, Suspension suspension);
void plan_refusal(Pass& pass, std::span<const ray::Problem> problems);

}  // namespace rayway::plan::cluster
