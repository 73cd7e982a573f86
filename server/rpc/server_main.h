#pragma once

#include "server/engine/options.h"

namespace sope {

// Reads the flags over `defaults`, loads the model and serves until SIGTERM or SIGINT. Returns the
// exit status. Call it before any thread starts, since threads inherit which signals are blocked.
int ServerMain(int argc, const char* const* argv, EngineOptions defaults = {});

}  // namespace sope
