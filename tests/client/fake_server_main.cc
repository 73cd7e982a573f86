// Stands in for sope-server beside a copy of the command. Its --model says how to behave.
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <map>

#include "absl/time/clock.h"
#include "tests/client/fake_server.h"

int main(int argc, char** argv) {
  std::map<std::string, std::string> flags;
  for (int i = 1; i + 1 < argc; i += 2) flags[argv[i]] = argv[i + 1];
  std::ofstream(std::string(argv[0]) + ".pid") << getpid() << '\n';
  const std::string model = flags["--model"];
  if (model == "broken" || !flags.at("--metrics-listen").empty()) {
    std::cerr << "no tensor lm_head.weight on " << flags["--device"] << '\n';
    return 3;
  }
  absl::SleepFor(model == "slow" ? absl::Minutes(1) : absl::Milliseconds(50));
  const sope::FakeServer server(flags.at("--listen"), [&](auto&, auto&) {
    if (model != "crashing") return grpc::Status::OK;
    std::cerr << "out of memory\n";
    _exit(4);
  });
  absl::SleepFor(absl::Minutes(1));
}
