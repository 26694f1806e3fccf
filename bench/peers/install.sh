#!/usr/bin/env bash
# Installs what bench/compare.js compares with, into $GPURS_PEERS or else a temporary folder. It takes about five minutes.
# It needs micromamba, and on Debian: g++ pkg-config python3-venv python-is-python3 xvfb libxi-dev libglew-dev libglu1-mesa-dev
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
peers=$(node -p 'require(process.argv[1]).PEERS' "$here/engines.js")
mkdir -p "$peers"
cd "$peers"

# gpu.js brings headless-gl, whose installer takes Node's headers from here.
npm_config_nodedir=$(node -p 'path.dirname(path.dirname(process.execPath))') npm install --prefix . gpu.js@2.24.1

python3 -m venv py
py/bin/pip install --quiet --requirement "$here/requirements.txt"

[ -x ispc/bin/ispc ] || micromamba create --yes --quiet --prefix "$peers/ispc" --channel conda-forge ispc
compile_baseline() {
  ispc/bin/ispc -O3 --pic --woff --target="$2" "$here/kernels.ispc" -o "$1.o"
  gcc -O2 -fopenmp "$here/kernels.c" "$1.o" -o "$1"
}
usual=$([ "$(uname -m)" = aarch64 ] && echo neon-i32x8 || echo avx2-i32x16)
compile_baseline kernels "$usual"
compile_baseline kernels-native "$(grep -q avx512vl /proc/cpuinfo && echo avx512skx-i32x16 || echo "$usual")"
compile_baseline kernels-128 "${usual/avx2-i32x16/sse4-i32x8}"
echo "The peers are in $peers"
