#!/usr/bin/env bash
# Builds the addon for Windows with MinGW, and checks the CPU engine under Wine. COUNT sets the number of random programs.
# shellcheck source=scripts/platforms/common.sh
source "$(dirname "$0")/common.sh"

install_packages gcc-mingw-w64-x86-64-win32 wine wine64
node=$tools/windows/node.exe
[ -e "$node" ] || micromamba create --yes --prefix "$tools/windows" --channel conda-forge --platform win-64 nodejs=22

export WINEPREFIX=$tools/wine WINEDEBUG=-all
winecfg -v win10

# Under Wine, Node cannot write to a pipe or a terminal, so its output goes through a file.
node_for_windows() {
  local status=0
  wine "$node" "$@" </dev/null >output.txt 2>&1 || status=$?
  cat output.txt
  return $status
}

cross_build x86_64-pc-windows-gnu
enter_copy_with "$built/x86_64-pc-windows-gnu/release/gpurs_node.dll"
check_cpu_engine node_for_windows
