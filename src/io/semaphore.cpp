#include "io/semaphore.hpp"

namespace rayway::io {

struct Semaphore::Waiter {
  Signal turn;
  bool admitted = false;
};

Task<Semaphore::Permit> Semaphore::acquire() {
  if (co_await cancelled()) co_return nullptr;
  if (free_ > 0) {
    --free_;
    co_return Permit(this);
  }
  Waiter waiter;
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  if (co_await waiter.turn.wait()) co_return Permit(this);
  if (waiter.admitted) {
    release();
  } else {
    waiters_.erase(place);
  }
  co_return nullptr;
}

// The place passes straight to the next in line, so that a newcomer cannot take it.
void Semaphore::release() {
  if (waiters_.empty()) {
    ++free_;
    return;
  }
  waiters_.front()->admitted = true;
  waiters_.front()->turn.notify();
  waiters_.pop_front();
}

}  // namespace rayway::io
