#pragma once

#include <memory>

#include "server/rpc/gate/ticket.h"

namespace sope {

// Serves one StreamScene call, which `ticket` has admitted. The reactor deletes itself.
RawReactor* ServeStream(std::unique_ptr<Ticket> ticket, grpc::CallbackServerContext& context);

}  // namespace sope
