#include <unistd.h>

#include <iostream>

#include "absl/log/initialize.h"
#include "client/command/command_line.h"

int main(int argc, char** argv) {
  absl::InitializeLog();  // Keeps gRPC's chatter off standard error.
  return sope::RunCommandLine({argv, argv + argc}, std::cout, std::cerr,
                              isatty(STDERR_FILENO) != 0);
}
