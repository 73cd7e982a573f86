// When a stream reads, updates, answers and ends.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/pipeline/perception.h"
#include "server/rpc/gate/ticket.h"

namespace sope {

// What has happened on other threads. A cancellation shows in the ticket's Call.
struct Events {
  bool read = false;
  bool closed = false;  // The caller will write no more.
  bool written = false;
  absl::Status interrupted;
  std::optional<absl::StatusOr<Perception>> perceived;
};

// A call's two directions, each of which carries one message at a time.
class Wire {
 public:
  virtual ~Wire() = default;

  virtual void Read() = 0;
  virtual grpc::ByteBuffer& incoming() = 0;  // From `read` until the next Read().
  virtual void Write(const google::protobuf::Message& response) = 0;

  // Thread-safe.
  virtual void Post(absl::FunctionRef<void(Events&)> change) = 0;
  // Takes what has been posted, and waits up to `until` for there to be anything.
  virtual Events Await(absl::Time until) = 0;
};

// Runs a stream to its end on this thread, and returns the status to finish with. By then nothing
// is being written or perceived.
//
// Frames are read one ahead of fusing, so a caller that is too fast is held back and loses none.
// An update or a snapshot starts only when all before it have been written, and takes the map as
// it is then. So what would be stale is never made, and a slow reader costs one of each.
//
// However a stream fails, a caller that is still there gets its map back first.
absl::Status Converse(Wire& wire, Ticket& ticket);

}  // namespace sope
