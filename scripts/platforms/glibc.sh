#!/usr/bin/env bash
# Replaces the checkout's addon with one that needs only glibc 2.28, as Node's own builds do, and checks that.
# It works on x86-64 and on 64-bit ARM, for the machine that it runs on.
# shellcheck source=scripts/platforms/common.sh
source "$(dirname "$0")/common.sh"

oldest=2.28
triple=$(uname -m)-conda-linux-gnu
platform=linux-$(uname -m | sed 's/x86_//')
[ -d "$tools/glibc" ] ||
  micromamba create --yes --quiet --prefix "$tools/glibc" --channel conda-forge "sysroot_$platform=$oldest"
sysroot=$tools/glibc/$triple/sysroot

# The symbols' versions are fixed when the addon is linked, so the other crates need not be built again.
cargo rustc --release --lib --crate-type cdylib -- -C "link-arg=--sysroot=$sysroot" \
  -L "native=$sysroot/usr/lib64" -L "native=$sysroot/lib64"
cp --remove-destination "$built/release/libgpurs_node.so" gpurs-node.node

needed=$(objdump -T gpurs-node.node | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
echo "The addon needs glibc $needed"
printf '%s\n' "$needed" "$oldest" | sort -V --check
