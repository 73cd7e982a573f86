#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "prometheus/counter.h"
#include "prometheus/family.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/engine/report.h"

namespace sope {

// What the server tells Prometheus. No label holds anything that a caller chose. Thread-safe.
class Metrics {
 public:
  Metrics();

  void RecordCall(std::string_view method, absl::StatusCode code, absl::Duration elapsed);
  void RecordStages(const StageTimes& times);
  void RecordStep(int sequences, int rows);

  // In Prometheus's text format. There is no `load` until the model is ready.
  [[nodiscard]] std::string Scrape(const std::optional<EngineLoad>& load) const;

 private:
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Family<prometheus::Histogram>& call_seconds_;
  prometheus::Family<prometheus::Histogram>& stage_seconds_;
  prometheus::Histogram& batch_sequences_;
  prometheus::Histogram& batch_rows_;
};

}  // namespace sope
