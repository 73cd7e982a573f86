#pragma once

#include <optional>

#include "server/engine/options.h"
#include "server/rpc/options.h"

namespace sope {

// Overwrites the options with the SOPE_* variables, and those with the command line. Returns an
// exit status if the program should stop here, having printed its help or what is wrong.
std::optional<int> ParseFlags(int argc, const char* const* argv, ServerOptions& server,
                              EngineOptions& engine);

}  // namespace sope
