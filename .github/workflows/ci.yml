name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test-and-lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 300  # With empty caches it compiles and lints every source.
    env:
      CCACHE_COMPILERCHECK: content  # The compiler is installed anew for each run.
      CCACHE_MAXSIZE: 2G
      # Not the conda environments, which would fill the repository's allowance by themselves.
      CACHED: |
        ~/.cache/sope/ccache
        ~/.cache/sope/tidy
    steps:
      - name: Make room for the environments
        run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/{dotnet,swift}

      - name: Allow the user namespaces that tests/deploy sandboxes programs in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # `buf breaking` compares the API with main's.
          persist-credentials: false

      - id: restore
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.CACHED }}
          key: sope-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: sope-

      - run: .ci/run

      # A run that fails has still compiled much that the next one needs.
      - if: always() && steps.restore.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: ${{ env.CACHED }}
          key: ${{ steps.restore.outputs.cache-primary-key }}
