# The peers and clients that the benchmarks run. conda takes the CUDA build of PyTorch where there is a GPU.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch
  - transformers
  - scipy
  - grpcio-tools
  - llama.cpp
  - gguf
