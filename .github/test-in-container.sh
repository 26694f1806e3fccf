#!/bin/sh
# Builds and tests the checkout inside one of Node's Debian or Alpine images.
set -eu

if [ -f /etc/alpine-release ]; then
  apk add --no-cache build-base curl git glslang mesa-dri-gallium mesa-egl mesa-gl mesa-gles redis
  # A static libc cannot go into a shared library.
  export RUSTFLAGS='-C target-feature=-crt-static'
else
  apt-get update -qq
  apt-get install -y -qq glslang-tools libegl1 libegl-mesa0 libgl1-mesa-dri redis-server
fi
curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain "$RUST_VERSION"
export PATH="$HOME/.cargo/bin:$PATH"
npm test

if [ ! -f /etc/alpine-release ]; then
  scripts/platforms/glibc.sh
  npx ava __test__/corpus.spec.js
fi
