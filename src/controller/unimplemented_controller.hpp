#pragma once

#include <string>
#include <vector>

#include "client/api.hpp"
#include "controller/event_sender.hpp"
#include "io/task.hpp"
#include "kube/resource.hpp"

namespace rayway::controller {

// Tells each object of `kind` that Rayway does not run it, until cancelled.
io::Task<> report_unimplemented(client::Api& api, EventSender& events, kube::Resource kind,
                                std::vector<std::string> namespaces);

}  // namespace rayway::controller
