#pragma once

#include <memory>

#include "grpc/event_engine/event_engine.h"
#include "server/rpc/gate/arrivals.h"

namespace sope {

// gRPC's own event engine, but what its listeners receive is counted in `arrivals`, which must
// outlive them.
std::shared_ptr<grpc_event_engine::experimental::EventEngine> MeteredEventEngine(
    Arrivals& arrivals);

}  // namespace sope
