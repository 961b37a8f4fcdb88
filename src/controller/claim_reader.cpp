#include "controller/claim_reader.hpp"

#include "io/system.hpp"
#include "kube/resource.hpp"

namespace rayway::controller {

using namespace std::chrono_literals;

io::Task<> ClaimReader::refresh() {
  const auto turn = co_await turn_.acquire();
  if (io::now() < fresh_until_) co_return;
  const base::Time began = io::wall_time();
  const auto lease =
      co_await api_.send_urgently("GET", kube::leases.path(lease_), "", io::now() + 2s);
  fresh_until_ = io::now() + 500ms;
  read_at_ = began;
  if (!lease) ledger_.forget();
  claims_ = lease.transform([&](const json::value& tree) { return ledger_.take(tree, io::now()); });
}

}  // namespace rayway::controller
