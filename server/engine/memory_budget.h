#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace sope {

class Call;

// The host memory that callers may fill: requests, their working copies and streams' maps. One
// identity holds at most twice what is left free, so two thirds when alone, and however many are
// greedy there is room for a newcomer. Nothing here waits. Thread-safe.
class MemoryBudget {
  class Ledger;

 public:
  static constexpr int64_t kUnlimited = int64_t{1} << 60;

  // Gives its bytes back when it is destroyed, which may be after the budget is. Free the memory
  // first. One thread at a time.
  class Reservation {
   public:
    Reservation() = default;  // Holds nothing, and cannot be resized.
    Reservation(Reservation&& other) noexcept;
    Reservation& operator=(Reservation other) noexcept;
    ~Reservation();

    // Growing fails as Reserve() does, and then changes nothing. Shrinking never fails.
    absl::Status Resize(int64_t bytes);

    [[nodiscard]] int64_t bytes() const { return bytes_; }

   private:
    friend class MemoryBudget;

    std::shared_ptr<Ledger> ledger_;
    std::string identity_;
    const Call* call_ = nullptr;
    int64_t bytes_ = 0;
  };

  explicit MemoryBudget(int64_t capacity_bytes = kUnlimited);

  // INVALID_ARGUMENT for more than largest(), which can never fit. Otherwise any error is a
  // Refusal.
  absl::StatusOr<Reservation> Reserve(std::string_view identity, int64_t bytes);

  // An empty one, under the identity of `call`, which must outlive it. A call holds its
  // reservations all at once, so it is their sum that can never pass largest().
  Reservation Open(const Call& call);

  // What refusals give as their delay: about how long a call holds its memory.
  void SetRetryDelay(absl::Duration delay);

  [[nodiscard]] int64_t capacity() const;
  [[nodiscard]] int64_t largest() const;  // What one identity can hold when it is alone.
  [[nodiscard]] int64_t used() const;

 private:
  std::shared_ptr<Ledger> ledger_;
};

}  // namespace sope
