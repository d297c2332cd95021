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

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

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
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: target/nightly
          if-no-files-found: error
          retention-days: 14

  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      # The benchmarks are compared with yesterday's commit.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: ci/install-tools coverage
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - run: ci/nightly --steps defects,benchmarks,compare,minimise,coverage --merge "$RUNNER_TEMP"/shards/* | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: night
          path: |
            corpus
            target/nightly
          if-no-files-found: error

  # The only job that can write, and it builds nothing.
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
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
          GIT_COMMITTER_NAME: github-actions[bot]
          GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
