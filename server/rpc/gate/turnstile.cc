#include "server/rpc/gate/turnstile.h"

#include <utility>

namespace sope {

void Turnstile::Enter(const std::string& caller, std::function<void()> go) {
  absl::ReleasableMutexLock lock(mutex_);
  Line& line = lines_[caller];
  if (line.inside == at_once_) {
    line.waiting.push_back(std::move(go));
    return;
  }
  ++line.inside;
  lock.Release();
  go();
}

void Turnstile::Leave(const std::string& caller) {
  absl::ReleasableMutexLock lock(mutex_);
  Line& line = lines_[caller];
  if (line.waiting.empty()) {
    if (--line.inside == 0) lines_.erase(caller);
    return;
  }
  const std::function<void()> go = std::move(line.waiting.front());
  line.waiting.pop_front();
  lock.Release();
  go();
}

}  // namespace sope
