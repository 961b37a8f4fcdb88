#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include "io/task.hpp"

namespace rayway::io {

// Admits a bounded number of tasks, in the order they asked.
class Semaphore {
  struct Release {
    void operator()(Semaphore* semaphore) const { semaphore->release(); }
  };

 public:
  // Gives its place back when destroyed.
  using Permit = std::unique_ptr<Semaphore, Release>;

  explicit Semaphore(std::size_t places) : free_(places) {}
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  // Null if cancelled.
  Task<Permit> acquire();

 private:
  struct Waiter;
  void release();

  std::size_t free_;
  std::list<Waiter*> waiters_;
};

}  // namespace rayway::io
