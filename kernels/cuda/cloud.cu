// Runs the algorithms of kernels/cloud on the GPU.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/functional>

#include "kernels/cloud/pyramid.h"
#include "kernels/cloud/voxelize.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/machine.h"
#include "kernels/cuda/ptx.cuh"

namespace sope::cuda {

template <class Body>
__global__ void ForEachKernel(int count, Body body) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

// The lanes of a warp walk the tree together: neighbouring points want much the same leaves.
__global__ void MeanNeighborDistancesKernel(PointTree tree, float* means) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % kWarp;
  if (i - lane >= tree.count) return;
  const FixedPoint self = tree.points[min(i, tree.count - 1)];
  const auto squared_distance = [&](int x, int y, int z) {
    const float dx = x - self.x, dy = y - self.y, dz = z - self.z;
    return fmaf(dx, dx, fmaf(dy, dy, dz * dz));
  };
  float nearest[kOutlierNeighbors];  // Squared, and ascending.
  for (float& distance : nearest) distance = INFINITY;
  const auto reaches = [&](const FixedBox box) {
    const float distance = squared_distance(min(max(self.x, box.min.x), box.max.x),
                                            min(max(self.y, box.min.y), box.max.y),
                                            min(max(self.z, box.min.z), box.max.z));
    return __any_sync(kAllLanes, distance < nearest[kOutlierNeighbors - 1]);
  };

  for (TreeWalk walk(tree, i - lane); !walk.done();) {
    if (walk.empty() || !reaches(walk.box())) {
      walk.Next();
    } else if (walk.at_leaf()) {
      const int points = walk.end_point() - walk.first_point();
      const FixedPoint held = tree.points[walk.first_point() + min(lane, points - 1)];
      for (int p = 0; p < points; ++p) {
        const float distance =
            squared_distance(__shfl_sync(kAllLanes, held.x, p), __shfl_sync(kAllLanes, held.y, p),
                             __shfl_sync(kAllLanes, held.z, p));
        if (distance >= nearest[kOutlierNeighbors - 1]) continue;
#pragma unroll
        for (int k = kOutlierNeighbors - 1; k > 0; --k) {
          nearest[k] = fminf(nearest[k], fmaxf(nearest[k - 1], distance));
        }
        nearest[0] = fminf(nearest[0], distance);
      }
      walk.Next();
    } else {
      walk.Descend();
    }
  }

  float sum = 0;
#pragma unroll
  for (int k = 0; k < kOutlierNeighbors; ++k) sum += k < tree.count ? sqrtf(nearest[k]) : 0;
  if (i < tree.count) means[i] = sum / min(tree.count, int{kOutlierNeighbors});
}

// What cpu::Machine offers the algorithms, on CUB.
class Primitives {
 public:
  static constexpr int kSerialRun = 1;

  explicit Primitives(Machine& machine) : machine_(machine) {}

  template <typename T>
  Buffer<T> Borrow(int64_t size) {
    return machine_.Borrow<T>(size);
  }

  template <class Body>
  void ForEach(int count, Body body) {
    ForEachKernel<<<CeilDiv(count, 128), 128, 0, stream()>>>(count, body);
    Check(cudaGetLastError());
  }

  template <class Predicate>
  std::pair<Buffer<int32_t>, int> Select(int count, Predicate passes) {
    Buffer<int32_t> indices = Borrow<int32_t>(count);
    const Buffer<int> selected = Borrow<int>(1);
    RunCub([&](void* scratch, size_t& bytes) {
      return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<int>(0),
                                   indices.data(), selected.data(), count,
                                   ::cuda::proclaim_return_type<bool>(passes), stream());
    });
    return {std::move(indices), machine_.Download(selected)[0]};
  }

  template <typename T, class Term>
  T Reduce(int count, Term term) {
    const Buffer<T> sum = Borrow<T>(1);
    const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                       ::cuda::proclaim_return_type<T>(term));
    RunCub([&](void* scratch, size_t& bytes) {
      return cub::DeviceReduce::Reduce(scratch, bytes, terms, sum.data(), count,
                                       ::cuda::std::plus<>(), T{}, stream());
    });
    return machine_.Download(sum)[0];
  }

  template <class Key>
  Sorted Sort(int count, int key_bits, Key key) {
    const Sorted input = {Borrow<uint64_t>(count), Borrow<int32_t>(count)};
    uint64_t* keys = input.keys.data();
    int32_t* indices = input.indices.data();
    ForEach(count, [=] __device__(int i) {
      keys[i] = key(i);
      indices[i] = i;
    });
    Sorted sorted = {Borrow<uint64_t>(count), Borrow<int32_t>(count)};
    RunCub([&](void* scratch, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted.keys.data(), indices,
                                             sorted.indices.data(), count, 0, key_bits, stream());
    });
    return sorted;
  }

  Buffer<float> MeanNeighborDistances(const PointTree& tree) {
    Buffer<float> means = Borrow<float>(tree.count);
    MeanNeighborDistancesKernel<<<CeilDiv(tree.count, 64), 64, 0, stream()>>>(tree, means.data());
    Check(cudaGetLastError());
    return means;
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return machine_.stream().handle; }

  // CUB's routines are called twice: to ask how much scratch they need, and to run.
  template <class Routine>
  void RunCub(Routine routine) {
    size_t bytes = 0;
    Check(routine(nullptr, bytes));
    Check(routine(Borrow<std::byte>(bytes).data(), bytes));
  }

  Machine& machine_;
};

Voxels Machine::Voxelize(PointView points, const CloudBounds& bounds, double voxel_m,
                         double max_extent_m) {
  const Buffer<std::byte> bytes = Borrow<std::byte>(points.count * points.step);
  Copy(points.data, bytes.size(), bytes.data());
  points.data = bytes.data();
  Primitives primitives(*this);
  return VoxelizeOn(primitives, points, bounds, voxel_m, max_extent_m);
}

std::vector<Level> Machine::BuildPyramid(const Voxels& voxels,
                                         std::span<const std::vector<Curve>> curves) {
  Primitives primitives(*this);
  return BuildPyramidOn(primitives, voxels, curves);
}

}  // namespace sope::cuda
