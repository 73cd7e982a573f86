#pragma once

#include <ostream>
#include <span>

namespace sope {

// Runs the sope command, whose name is `argv[0]`. Returns 0, 1 if any work failed, or 2 if the
// command line was wrong.
int RunCommandLine(std::span<const char* const> argv, std::ostream& out, std::ostream& err,
                   bool err_is_terminal);

}  // namespace sope
