FROM gcr.io/oss-fuzz-base/base-builder-rust

# The image's own nightly may be older than the project's rust-version. Its build step copies rust-src.
ENV RUSTUP_TOOLCHAIN=1.95.0
RUN rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src

COPY . $SRC/truecopy
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/truecopy
