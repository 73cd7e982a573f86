# What checks .github/workflows/. It is pinned, as lint.yml's tools are.
channels: [conda-forge]
dependencies:
  - actionlint=1.7
