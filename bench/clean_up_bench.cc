// Clean-up and voxels on the CPU, beside Open3D's clean-up alone, on a million points.

#include <benchmark/benchmark.h>

#include "kernels/cpu/machine.h"
#include "server/model/network/test_room.h"
#include "tests/kernels/open3d_clean_up.h"

namespace sope {
namespace {

const TestRoom& Room() {
  static const TestRoom room({9, 7, 2.8F}, 1'000'000);
  return room;
}

void Ours(benchmark::State& state) {
  cpu::Machine machine;
  const TestRoom& room = Room();
  for ([[maybe_unused]] auto _ : state) {
    state.counters["kept"] = machine.Voxelize(room.points(), room.bounds(), 0.025, 32).kept;
  }
}
BENCHMARK(Ours)->Name("sope")->UseRealTime()->Unit(benchmark::kMillisecond);

void Theirs(benchmark::State& state) {
  const open3d::geometry::PointCloud cloud = ToOpen3d(Room().points());
  for ([[maybe_unused]] auto _ : state) {
    state.counters["kept"] = static_cast<double>(CleanWithOpen3d(cloud)->points_.size());
  }
}
BENCHMARK(Theirs)->Name("open3d")->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sope
