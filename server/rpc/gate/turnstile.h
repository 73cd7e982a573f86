#pragma once

#include <deque>
#include <functional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace sope {

// Lets a few of each caller's tasks through at a time, in the order of their arrival. Thread-safe.
class Turnstile {
 public:
  explicit Turnstile(int at_once) : at_once_(at_once) {}

  // Calls `go` now, or from the Leave() that makes room. Each `go` is owed one Leave().
  void Enter(const std::string& caller, std::function<void()> go);
  void Leave(const std::string& caller);

 private:
  struct Line {
    int inside = 0;
    std::deque<std::function<void()>> waiting;
  };

  int at_once_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Line> lines_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sope
