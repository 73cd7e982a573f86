#include "server/rpc/server_main.h"

#include <malloc.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "core/status_macros.h"
#include "server/rpc/flags.h"
#include "server/rpc/server.h"

namespace sope {
namespace {

// Holds SIGTERM and SIGINT back, in this thread and in those that it starts, until they are asked
// for. So no code runs in a signal handler.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  [[nodiscard]] bool Arrived() const {
    const timespec no_wait = {};
    return sigtimedwait(&signals_, nullptr, &no_wait) > 0;
  }

  // After this, a second signal ends the process at once.
  void Wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
  }

 private:
  sigset_t signals_ = {};
};

// glibc would hand each cloud's memory back to the kernel, and faulting it in again costs more than
// receiving the next cloud does.
void ReuseLargeBuffers() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

absl::Status Run(const ServerOptions& options, EngineOptions engine) {
  const StopSignals stop;
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(options));
  const std::string metrics = server->metrics_address();
  LOG(INFO) << "listening on " << server->address()
            << (metrics.empty() ? "" : " with metrics on http://" + metrics + "/metrics");

  engine.on_step = std::bind_front(&Metrics::RecordStep, &server->metrics());
  auto loading = std::async(std::launch::async, Pipeline::Create, engine);
  while (loading.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (!stop.Arrived()) continue;
    // Loading may be a long download, and cannot be interrupted. No call has been accepted yet.
    LOG(INFO) << "stopping before the model has loaded";
    std::quick_exit(EXIT_SUCCESS);
  }
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<Pipeline> pipeline, loading.get());
  const ModelInfo& model = pipeline->model();
  server->Serve(std::move(pipeline));
  LOG(INFO) << "ready: " << model.name << " on " << model.device << " in " << model.precision;

  stop.Wait();
  LOG(INFO) << "stopping";
  return absl::OkStatus();
}

}  // namespace

int ServerMain(int argc, const char* const* argv, EngineOptions defaults) {
  ServerOptions options;
  if (const std::optional<int> exit = ParseFlags(argc, argv, options, defaults)) return *exit;

  ReuseLargeBuffers();
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  const absl::Status status = Run(options, std::move(defaults));
  LOG_IF(ERROR, !status.ok()) << status.message();
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace sope
