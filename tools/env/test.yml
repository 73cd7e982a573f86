# The clients that the end-to-end tests call the server with.
channels: [conda-forge]
dependencies:
  - python=3.12
  - grpcio-tools
  - grpcurl
  - numpy
  - pytest
