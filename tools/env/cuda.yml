# The parts of the CUDA toolkit that sope uses. tools/cuda.sh adds the version that suits the driver.
channels: [conda-forge]
dependencies:
  - cuda-nvcc-impl
  - cuda-cccl
  - cuda-cudart-dev
  - cuda-cudart-static
  - libcublas-dev
