#pragma once

#include "plan/cluster/pass.hpp"

// The steps of `plan_security`, each in the file that its comment names.
namespace rayway::plan::cluster {

// certificates.cpp
void plan_certificates(Pass& pass);

// isolation.cpp
void plan_network_policies(Pass& pass);

// route.cpp: on OpenShift, a Route may take the place of the Ingress.
void plan_route(Pass& pass);
bool wants_ingress(const Pass& pass);

}  // namespace rayway::plan::cluster
