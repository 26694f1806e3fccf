# shellcheck shell=bash
# What the scripts beside this one share. They need Debian on x86-64, rustup and micromamba.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
tools=${GPURS_PEERS:-$(node -p 'os.tmpdir()')/gpurs-peers}
# shellcheck disable=SC2034 # The other scripts read it.
built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
mkdir -p "$tools"

install_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local sudo
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends "$@"
}

# Builds the addon for a Rust target. Optimising the compiler fully would double the time, and it gives the same code.
cross_build() {
  rustup target add "$1"
  cargo build --release --target "$1" --config profile.release.opt-level=1
}

# Goes into a temporary copy of the package and its tests, which has the given file as its addon.
enter_copy_with() {
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp -r package.json index.js bin lib scripts __test__ "$copy"
  ln -s "$PWD/node_modules" "$copy"
  cp "$1" "$copy/gpurs-node.node"
  cd "$copy"
}

# Runs the corpus, random kernels and random pipelines on the CPU engine. The arguments are the command for Node.
check_cpu_engine() {
  "$@" bin/gpurs-node.js doctor
  "$@" node_modules/ava/entrypoints/cli.mjs __test__/{corpus,math,special-values,atomics,blocks}.spec.js \
    --match='*[cpu]' --match='*[cpu-f64]'
  "$@" scripts/fuzz.js --engines cpu,cpu-f64 --kind kernels --count "${COUNT:-100}"
  "$@" scripts/fuzz.js --engines cpu --kind pipelines --count "${COUNT:-100}"
}
