// random-weights FOLDER: writes seeded bfloat16 weights for the config.json in FOLDER.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "kernels/bf16.h"
#include "server/model/checkpoint/safetensors.h"
#include "server/model/checkpoint/tensor_table.h"
#include "server/model/network/check_inputs.h"

namespace sope {
namespace {

int64_t SizeOf(const TensorSpec& spec) {
  return std::reduce(spec.shape.begin(), spec.shape.end(), int64_t{1}, std::multiplies());
}

std::string Header(const std::vector<TensorSpec>& specs) {
  nlohmann::json header;
  for (int64_t offset = 0; const TensorSpec& spec : specs) {
    const int64_t end = offset + 2 * SizeOf(spec);
    header[spec.name] = {{"dtype", "BF16"}, {"shape", spec.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  return header.dump();
}

// Matrices keep their input's scale and norms have a gain near one, so activations stay realistic.
void WriteTensor(const TensorSpec& spec, CheckInputs& inputs, std::ostream& out) {
  const bool is_matrix = spec.shape.size() > 1;
  const int64_t rows = is_matrix ? spec.shape[0] : 1;
  const int64_t cols = SizeOf(spec) / rows;
  const float mean = !is_matrix && spec.name.ends_with("weight") ? 1 : 0;
  std::vector<Bf16> row(cols);
  for (int64_t r = 0; r < rows; ++r) {
    std::ranges::transform(inputs.Values(cols, 1 / std::sqrt(static_cast<float>(cols))),
                           row.begin(), [&](float value) { return Bf16::Round(mean + value); });
    out.write(reinterpret_cast<const char*>(row.data()), 2 * cols);
  }
}

absl::Status WriteWeights(const std::filesystem::path& folder) {
  const auto config = ParseModelConfig(
      (std::ostringstream() << std::ifstream(folder / "config.json").rdbuf()).str());
  if (!config.ok()) return config.status();
  const std::vector<TensorSpec> specs = ExpectedTensors(*config);
  const std::string header = Header(specs);
  const uint64_t header_size = header.size();

  std::ofstream out(folder / kWeightsFile, std::ios::binary);
  out.write(reinterpret_cast<const char*>(&header_size), sizeof(header_size)) << header;
  CheckInputs inputs;
  for (const TensorSpec& spec : specs) WriteTensor(spec, inputs, out);
  return out.flush() ? absl::OkStatus() : absl::InternalError("cannot write the weights");
}

}  // namespace
}  // namespace sope

int main(int argc, char** argv) {
  const absl::Status status = argc == 2
                                  ? sope::WriteWeights(argv[1])
                                  : absl::InvalidArgumentError("usage: random-weights FOLDER");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
