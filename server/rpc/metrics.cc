#include "server/rpc/metrics.h"

#include <vector>

#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"

namespace sope {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

// From a stage on a GPU to a floor on a CPU.
Buckets Seconds() {
  return {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60};
}

Buckets PowersOfTwo(int largest) {
  Buckets buckets;
  for (int bound = 1; bound <= largest; bound *= 2) buckets.push_back(bound);
  return buckets;
}

auto& Histograms(const char* name, const char* help, prometheus::Registry& registry) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
}

prometheus::MetricFamily Gauge(const char* name, const char* help, int value) {
  prometheus::ClientMetric metric;
  metric.gauge.value = value;
  return {name, help, prometheus::MetricType::Gauge, {metric}};
}

}  // namespace

Metrics::Metrics()
    : calls_(prometheus::BuildCounter()
                 .Name("sope_calls_total")
                 .Help("Calls that have ended, by method and status code.")
                 .Register(registry_)),
      call_seconds_(Histograms("sope_call_seconds",
                               "Time from a whole request to its successful reply.", registry_)),
      stage_seconds_(
          Histograms("sope_stage_seconds", "Time that a cloud spent in each stage.", registry_)),
      batch_sequences_(
          Histograms("sope_batch_sequences", "Scripts that shared a decoder step.", registry_)
              .Add({}, PowersOfTwo(256))),
      batch_rows_(Histograms("sope_batch_rows", "Tokens that a decoder step read.", registry_)
                      .Add({}, PowersOfTwo(8192))) {}

void Metrics::RecordCall(std::string_view method, absl::StatusCode code, absl::Duration elapsed) {
  const std::string name(method);
  calls_.Add({{"method", name}, {"code", absl::StatusCodeToString(code)}}).Increment();
  // Quick refusals would make an overloaded server look fast.
  if (code != absl::StatusCode::kOk) return;
  call_seconds_.Add({{"method", name}}, Seconds()).Observe(absl::ToDoubleSeconds(elapsed));
}

void Metrics::RecordStages(const StageTimes& times) {
  const auto record = [&](const char* stage, absl::Duration time) {
    stage_seconds_.Add({{"stage", stage}}, Seconds()).Observe(absl::ToDoubleSeconds(time));
  };
  record("queue", times.queue);
  record("prepare", times.prepare);
  record("encode", times.encode);
  record("prefill", times.prefill);
  record("decode", times.decode);
  record("finish", times.finish);
}

void Metrics::RecordStep(int sequences, int rows) {
  batch_sequences_.Observe(sequences);
  batch_rows_.Observe(rows);
}

std::string Metrics::Scrape(const std::optional<EngineLoad>& load) const {
  const EngineLoad now = load.value_or(EngineLoad());
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  families.insert(
      families.end(),
      {Gauge("sope_ready", "1 once the model has loaded.", load.has_value()),
       Gauge("sope_queue_depth", "Calls that wait to join the decoder's batch.", now.queued),
       Gauge("sope_running_calls", "Calls in the decoder's batch.", now.running),
       Gauge("sope_kv_pages_used", "Pages of the KV cache that calls hold.", now.kv_pages_used),
       Gauge("sope_kv_pages", "Pages in the KV cache.", now.kv_pages)});
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sope
