// Between a message and its bytes on the wire. gRPC would inflate a compressed message, and
// protobuf would parse one, with no limit on the memory that the result takes.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"

namespace sope {

// What a caller may send on a call that the server is not reading.
inline constexpr int kWindowBytes = 128 << 10;

// What a message may hold outside its `bytes` fields. Parsed, that can take forty times the room.
inline constexpr int kMaxStructureBytes = 1 << 20;

// RESOURCE_EXHAUSTED, with no delay after which to retry.
absl::Status TooLarge(int max_bytes);

// The size of a message of this type once it is inflated, found without keeping any of it. Fails as
// soon as it is past a limit.
absl::StatusOr<int64_t> Measure(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type,
                                int max_bytes);

// Only for bytes that Measure() has passed.
absl::Status ParseMeasured(grpc::ByteBuffer& bytes, google::protobuf::Message& message);

grpc::ByteBuffer Pack(const google::protobuf::Message& message);

}  // namespace sope
