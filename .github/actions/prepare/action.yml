name: Prepare
description: Restores the build cache, and installs what the scripts in ci/ need.
runs:
  using: composite
  steps:
    - name: Choose the project's Rust
      shell: bash
      run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cargo/registry
          target/*
          !target/nightly
          !target/results
          !target/findings
        key: ${{ github.job }}-${{ runner.os }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', 'ci/install-tools') }}
    - shell: bash
      run: ci/install-tools
