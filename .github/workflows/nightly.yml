name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seconds:
        description: The budget of each shard, in seconds (up to 18000)
        type: number
        default: 3600
      accept-slowdown:
        description: Let this commit pass the benchmarks, so that later nights compare with it
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

env:
  GIT_AUTHOR_NAME: github-actions[bot]
  GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
  GIT_COMMITTER_NAME: github-actions[bot]
  GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com

jobs:
  # ci/nightly deals the project's targets out among the shards, so none is named here.
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1/4, 2/4, 3/4, 4/4]
        seed: [1, 2]
    env:
      BUDGET: ${{ inputs.seconds || 3600 }}
      SHARD: ${{ matrix.shard }}
      # A shard's processes take consecutive seeds, so these are a hundred apart.
      SEED: ${{ github.run_number }}${{ matrix.seed }}00
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/nightly --steps fuzz --time "$BUDGET" --shard "$SHARD" --seed "$SEED" | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
      # Also after a cancellation or a timeout, and under a name that running the job again does not replace.
      - if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: target/nightly
          if-no-files-found: error
          retention-days: 14

  # It builds or installs a hundred outside releases, which is too slow for a pull request.
  real-bugs:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: cargo run --locked -- real-bugs --jobs 2 | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash

  slow:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/slow

  real-types:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/real-types | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash

  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: target/wheels/*.whl
          if-no-files-found: error
          overwrite: true

  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      # With every branch, among them the one that holds the open findings and the baseline.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: ci/nightly-state restore target/nightly
      - uses: ./.github/actions/prepare
      - run: ci/install-tools coverage
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - run: ci/nightly --steps defects,benchmarks,compare,minimise,coverage ${ACCEPT:+--accept-slowdown} --merge "$RUNNER_TEMP"/shards/* | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
        env:
          ACCEPT: ${{ inputs.accept-slowdown && 'yes' || '' }}
      - if: ${{ always() }}
        uses: actions/upload-artifact@v4
        with:
          name: night
          path: |
            corpus
            target/nightly
          if-no-files-found: error
          overwrite: true

  # This job and the next are the only ones that can write, and they build nothing.
  remember:
    # It reads the shards too, so that their findings are kept even if the merge never ran.
    needs: [fuzz, merge]
    if: ${{ always() && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/runs
      - run: ci/nightly-state save "$RUNNER_TEMP"/runs/shard-* "$RUNNER_TEMP/runs/night/target/nightly"

  propose:
    # A shard that lost its runner leaves nothing for the merge to notice.
    needs: [fuzz, merge]
    if: ${{ !cancelled() && needs.fuzz.result == 'success' && needs.merge.result == 'success' && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: night
          path: ${{ runner.temp }}/night
      - run: ci/propose-corpus "$RUNNER_TEMP/night"
        env:
          GH_TOKEN: ${{ github.token }}
