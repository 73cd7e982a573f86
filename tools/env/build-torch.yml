# Added to build.yml for the trainer, the tests, and the CUDA back end's check at start-up.
channels: [conda-forge]
dependencies:
  - libtorch=2.10.0=cpu_mkl*
  - embree=4
