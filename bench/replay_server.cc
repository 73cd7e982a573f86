// sope-server for random weights, which write no sensible script. It does all the work of decoding,
// and at each choice takes the next token of the script in the file SOPE_REPLAY.

#include <cstdlib>
#include <iostream>

#include "core/mapped_file.h"
#include "server/rpc/server_main.h"

int main(int argc, char** argv) {
  const char* path = std::getenv("SOPE_REPLAY");
  const auto script = sope::MappedFile::Open(path != nullptr ? path : "");
  if (!script.ok()) {
    std::cerr << "SOPE_REPLAY must name a script: " << script.status().message() << '\n';
    return 1;
  }
  return sope::ServerMain(argc, argv, {.replay = std::string(script->text())});
}
