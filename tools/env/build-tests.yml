# Added to build.yml for the tests and the benchmarks.
channels: [conda-forge]
dependencies:
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9.5
  - open3d=0.19.0
