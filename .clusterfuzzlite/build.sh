#!/usr/bin/env bash
# Puts each target's binary, seed corpus, options and any dictionary in $OUT, named as OSS-Fuzz expects.
set -euo pipefail
cd "$SRC/truecopy"

host=$(rustc --print host-tuple)
targets=$(cargo fuzz list)
# With no options this is optimised, and has AddressSanitizer and debug assertions.
cargo fuzz build --target "$host" --target-dir target

for target in $targets; do
    cp "target/$host/release/$target" "$OUT/"
    rm -f "$OUT/${target}_seed_corpus.zip"
    zip --quiet --junk-paths --recurse-paths "$OUT/${target}_seed_corpus.zip" "corpus/$target"
    # As `truecopy hunt` runs them. The service kills a fuzzer ten seconds after its time is up, so with its own
    # timeout of 25 seconds it would see nothing of a hang that began late.
    printf '[libfuzzer]\nmax_len = 512\nlen_control = 0\ntimeout = 5\n' >"$OUT/$target.options"
    if [ -f "fuzz/dictionaries/$target.dict" ]; then
        cp "fuzz/dictionaries/$target.dict" "$OUT/"
    fi
done
