# What deploy/bundle needs besides the build environment.
channels: [conda-forge]
dependencies:
  - patchelf
