#pragma once

#include <string>

#include "base/result.hpp"
#include "kube/kubeconfig.hpp"

namespace rayway::client {

// From the file `kubeconfig`, else the files in KUBECONFIG, else the pod's service account, else
// ~/.kube/config. Either argument may be empty.
base::Result<kube::Connection> load_connection(const std::string& kubeconfig,
                                               const std::string& context);

}  // namespace rayway::client
