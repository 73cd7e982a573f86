# Everything that builds and tests sope on the CPU.
channels: [conda-forge]
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - ccache
  - libtorch=2.10.0=cpu_mkl*
  - libgrpc=1.80
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - prometheus-cpp=1.3.0
  - cpp-httplib
  - libhwy=1.4
  - tbb-devel
  - eigen
  - nlohmann_json
  - cli11
  - pcre2
  - libutf8proc
  - liblzf
  - cpr
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9.5
  - open3d=0.19.0
