#pragma once

#include <string>

#include "sope/v1/limits.h"

namespace sope {

struct ServerOptions {
  std::string listen = "127.0.0.1:50051";  // HOST:PORT or unix:PATH. Port 0 takes a free one.
  std::string metrics_listen = "127.0.0.1:9464";  // HOST:PORT. Empty serves no metrics.
  int max_message_bytes = v1::kDefaultMaxMessageBytes;
  double drain_seconds = 10;  // How long a stop waits for the calls in flight.
};

}  // namespace sope
