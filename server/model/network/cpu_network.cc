#include "absl/strings/str_cat.h"
#include "server/model/network/cpu_ops.h"
#include "server/model/network/devices.h"
#include "server/model/network/network_on.h"

namespace sope {

std::unique_ptr<Network> LoadOnCpu(const Checkpoint& checkpoint, const NetworkOptions& options) {
  DeviceTraits traits = {
      .device = absl::StrCat("cpu (", cpu::InstructionSet(), ")"),
      .precision = "float32",
      .lanes = 1,  // One cloud's blocks already fill every core.
      .pages = CountPages(checkpoint.config().decoder, options.kv_cache_bytes, sizeof(float)),
      .budget = {
          .shared_rows = cpu::kStripRows, .rows_each = 1, .prefill_rows = 384, .max_rows = 2048}};
  std::vector<std::unique_ptr<CpuOps>> lanes;
  lanes.push_back(std::make_unique<CpuOps>());
  return std::make_unique<NetworkOn<CpuOps>>(checkpoint, options.token_table, std::move(traits),
                                             std::move(lanes),
                                             std::make_unique<CpuOps>(options.cpu_bf16_weights));
}

}  // namespace sope
