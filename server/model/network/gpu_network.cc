#include <numeric>

#include "absl/strings/str_cat.h"
#include "server/model/network/cuda_ops.h"
#include "server/model/network/devices.h"
#include "server/model/network/kernel_check.h"
#include "server/model/network/network_on.h"
#include "server/model/network/test_room.h"

namespace sope {
namespace {

// Loads the kernels that a room needs, and records a graph for each size of step, so that the first
// callers wait for neither.
absl::Status WarmUp(Network& network) {
  const DeviceTraits& traits = network.traits();
  const TestRoom room({5, 4, 2.5}, 100'000);
  for (int lane = 0; lane < traits.lanes; ++lane) {
    const auto go_on = [] { return absl::OkStatus(); };
    SOPE_RETURN_IF_ERROR(
        network.Encode(lane, room.points(), room.bounds(), kMaxVoxels, go_on).status());
  }
  std::vector<int32_t> pages(traits.pages);
  std::iota(pages.begin(), pages.end(), 0);
  const int max_rows = std::min<int64_t>(traits.budget.max_rows, std::ssize(pages) * kPageSlots);
  for (int rows = 1; rows <= max_rows; rows = cuda::StepStager::PadRows(rows) + 1) {
    Batch batch = {std::vector<Row>(rows, {.sees = {.prefix = 1}}),
                   {{.rows = rows, .pages = pages}}};
    for (const int choices : {0, 1}) {
      batch.rows.back().choices = choices;
      SOPE_RETURN_IF_ERROR(network.Step(batch).status());
    }
  }
  return absl::OkStatus();
}

int Knob(const char* name, int value) { return getenv(name) ? atoi(getenv(name)) : value; }

}  // namespace

int CountGpus() { return cuda::CountDevices(); }

absl::StatusOr<std::unique_ptr<Network>> LoadOnGpu(int index, const Checkpoint& checkpoint,
                                                   const NetworkOptions& options) {
  if (index >= CountGpus()) {
    return absl::FailedPreconditionError(
        absl::StrCat("there is no cuda:", index, ": CUDA sees ", CountGpus(),
                     " GPUs; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu"));
  }
  const cuda::Device device = cuda::Device::Open(index);
  {
    CudaOps ops(device, cuda::Priority::kUrgent);
    SOPE_RETURN_IF_ERROR(CheckKernels(ops, checkpoint.config(), kBf16Tolerance));
  }

  const DeviceTraits traits = {
      .device = absl::StrCat("cuda:", index, " (", device.name, ")"),
      .precision = "bfloat16",
      .lanes =
          Knob("KNOB_LANES", 2),  // One cloud's copies and waits hide behind another's kernels.
      .pages = CountPages(checkpoint.config().decoder, options.kv_cache_bytes, sizeof(Bf16)),
      .budget = {.shared_rows = Knob("KNOB_ROWS", 64),
                 .rows_each = Knob("KNOB_EACH", 3),
                 .prefill_rows = 2048,
                 .max_rows = 2048}};
  std::vector<std::unique_ptr<CudaOps>> lanes(traits.lanes);
  for (auto& lane : lanes) lane = std::make_unique<CudaOps>(device, cuda::Priority::kBackground);
  auto network = std::make_unique<NetworkOn<CudaOps>>(
      checkpoint, options.token_table, traits, std::move(lanes),
      std::make_unique<CudaOps>(
          device, Knob("KNOB_URGENT", 1) ? cuda::Priority::kUrgent : cuda::Priority::kBackground));
  SOPE_RETURN_IF_ERROR(WarmUp(*network));
  return network;
}

}  // namespace sope
