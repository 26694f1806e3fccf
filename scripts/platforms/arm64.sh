#!/usr/bin/env bash
# Builds the addon for 64-bit ARM, and checks the CPU engine under qemu. COUNT sets the number of random programs.
# shellcheck source=scripts/platforms/common.sh
source "$(dirname "$0")/common.sh"

install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static

# Debian's Node for ARM is unpacked into a folder, with lists of its own, so that the system stays as it is.
root=$tools/arm64
if [ ! -e "$root/usr/bin/node" ]; then
  mkdir -p "$root"/apt/{lists,archives}/partial
  touch "$root/apt/status"
  apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State="$root/apt"
    -oDir::State::status="$root/apt/status" -oDir::Cache="$root/apt")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends nodejs
  for package in "$root"/apt/archives/*.deb; do dpkg -x "$package" "$root"; done
fi

CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc cross_build aarch64-unknown-linux-gnu
enter_copy_with "$built/aarch64-unknown-linux-gnu/release/libgpurs_node.so"
NODE_OPTIONS="--require ./scripts/platforms/node-18.js" check_cpu_engine qemu-aarch64-static -L "$root" "$root/usr/bin/node"
