name: Pull request

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: .ci/run --without-shared

  slow:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/slow

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/install-check

  benchmarks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      # What is checked out is a merge, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/bench-gate HEAD^

  clusterfuzzlite:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      # It looks for corpora and builds among the artifacts of earlier runs.
      actions: read
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          # Left to itself, it passes with a tenth of the targets broken.
          allowed-broken-targets-percentage: 0
          github-token: ${{ github.token }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: code-change
          fuzz-seconds: 600
          # Left to itself, it drops a hang, and any failure that does not happen again.
          report-unreproducible-crashes: true
          github-token: ${{ github.token }}
        env:
          REPORT_TIMEOUTS: "True"
          REPORT_OOMS: "True"
