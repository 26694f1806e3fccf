#!/usr/bin/env bash
# Builds the addon for Windows with MinGW, and checks the CPU engine under Wine. COUNT sets the number of random programs.
# shellcheck source=scripts/platforms/common.sh
source "$(dirname "$0")/common.sh"

install_packages gcc-mingw-w64-x86-64-win32 wine wine64
node=$tools/windows/node.exe
[ -e "$node" ] || micromamba create --yes --prefix "$tools/windows" --channel conda-forge --platform win-64 nodejs=22

export WINEPREFIX=$tools/wine WINEDEBUG=-all
winecfg -v win10

# Rust takes its random numbers from a library that Wine 8 lacks. This stands in for it.
x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'END'
#include <windows.h>
#include <ntsecapi.h>
BOOL ProcessPrng(void *bytes, SIZE_T length) { return RtlGenRandom(bytes, length); }
END

# Under Wine, Node cannot write to a pipe or a terminal, so its output goes through a file.
node_for_windows() {
  local status=0
  wine "$node" "$@" </dev/null >output.txt 2>&1 || status=$?
  cat output.txt
  return $status
}

# For MinGW, the napi crate insists on a libnode.dll to link with. An empty one does, as the addon looks Node's
# functions up when it is loaded.
export LIBNODE_PATH=$tools/libnode
mkdir -p "$LIBNODE_PATH"
x86_64-w64-mingw32-gcc -shared -x c /dev/null -o "$LIBNODE_PATH/libnode.dll"
cross_build x86_64-pc-windows-gnu
enter_copy_with "$built/x86_64-pc-windows-gnu/release/gpurs_node.dll"
check_cpu_engine node_for_windows
