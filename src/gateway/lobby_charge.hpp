#pragma once

#include <cstddef>
#include <functional>

#include "gateway/buffer_budget.hpp"

namespace rayway::gateway {

// What a caller's connection holds beside its requests: heads that are half read, and replies that
// it does not take. That counts against the lobby until one of its requests is granted access.
class LobbyCharge final : private BufferBudget::Holder {
 public:
  // `granted` counts the connection's requests in flight that have access. `end` ends it.
  LobbyCharge(BufferBudget& lobby, const std::size_t& granted, std::function<void()> end)
      : lobby_(lobby), granted_(granted), end_(std::move(end)) {}
  LobbyCharge(const LobbyCharge&) = delete;
  LobbyCharge& operator=(const LobbyCharge&) = delete;
  ~LobbyCharge() { lobby_.record(*this, 0); }

  [[nodiscard]] bool is_stranger() {
    stranger_ = stranger_ && granted_ == 0;
    return stranger_;
  }

  void record(std::size_t bytes) {
    lobby_.record(*this, is_stranger() && bytes > usual_size ? bytes : 0);
  }

 private:
  // An ordinary connection stays below it, and so is never the one to go.
  static constexpr std::size_t usual_size = 8UZ * 1024;

  // It may have been granted access since it last recorded.
  void evict() override {
    if (is_stranger()) end_();
  }

  BufferBudget& lobby_;
  const std::size_t& granted_;
  std::function<void()> end_;
  bool stranger_ = true;
};

}  // namespace rayway::gateway
