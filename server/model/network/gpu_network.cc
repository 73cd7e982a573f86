#include <numeric>

#include "absl/strings/str_cat.h"
#include "server/model/network/cuda_ops.h"
#include "server/model/network/devices.h"
#include "server/model/network/kernel_check.h"
#include "server/model/network/network_on.h"
#include "server/model/network/test_room.h"

namespace sope {
namespace {

// Runs a step as it is recorded, and again from the recording. Kernels overlap in a graph, so this
// is where a missing wait would show.
absl::Status RecordAndReplay(Network& network, const Batch& batch) {
  SOPE_ASSIGN_OR_RETURN(const std::span<const float> first, network.Step(batch));
  const std::vector<float> recorded(first.begin(), first.end());
  SOPE_ASSIGN_OR_RETURN(const std::span<const float> replayed, network.Step(batch));
  if (std::ranges::equal(replayed, recorded)) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("a step of ", batch.rows.size(),
                                          " rows gave other logits from its CUDA graph, or NaN"));
}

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
    Batch batch = {.segments = {{.rows = rows, .pages = pages}}};
    for (int slot = 0; slot < rows; ++slot) {
      batch.rows.push_back({.token = slot % 256,  // A byte-level vocabulary has at least these.
                            .position = {.t = static_cast<float>(slot)},
                            .sees = {.prefix = slot + 1}});
    }
    SOPE_RETURN_IF_ERROR(network.Step(batch).status());
    for (Row& row : batch.rows) row.choices = 1;
    SOPE_RETURN_IF_ERROR(RecordAndReplay(network, batch));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ProbeGpu(int index) {
  if (!cuda::HasDriver()) return absl::NotFoundError("there is no NVIDIA driver");
  return Guarded([&] {
    cuda::Device::Open(index);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<Network>> LoadOnGpu(int index, const Checkpoint& checkpoint,
                                                   const NetworkOptions& options) {
  const cuda::Device device = cuda::Device::Open(index);
  {
    CudaOps ops(device, cuda::Priority::kUrgent);
    SOPE_RETURN_IF_ERROR(CheckKernels(ops, checkpoint.config(), kBf16Tolerance));
  }

  const DeviceTraits traits = {
      .device = absl::StrCat("cuda:", index, " (", device.name, ")"),
      .precision = "bfloat16",
      .lanes = 3,  // One cloud's copies and waits hide behind another's kernels.
      .pages = CountPages(checkpoint.config().decoder, options.kv_cache_bytes, sizeof(Bf16)),
      .budget = {.shared_rows = 64, .rows_each = 3, .prefill_rows = 2048, .max_rows = 2048}};
  std::vector<std::unique_ptr<CudaOps>> lanes(traits.lanes);
  for (auto& lane : lanes) lane = std::make_unique<CudaOps>(device, cuda::Priority::kBackground);
  auto network = std::make_unique<NetworkOn<CudaOps>>(
      checkpoint, options.token_table, traits, std::move(lanes),
      std::make_unique<CudaOps>(device, cuda::Priority::kUrgent));
  SOPE_RETURN_IF_ERROR(WarmUp(*network));
  return network;
}

}  // namespace sope
