#!/usr/bin/env bash
# Runs a command on another software GL driver, which it installs first. It needs Debian, root and micromamba.
#   scripts/with-driver.sh llvmpipe|zink|softpipe|llvmpipe-new|zink-new COMMAND...
# The first three are Debian's Mesa, and the others conda-forge's. Zink is GL on top of Vulkan.
set -euo pipefail
driver=$1
shift
folder=${GPURS_PEERS:-$(node -p 'os.tmpdir()')/gpurs-peers}
# Two versions of Mesa that share a cache crash each other.
export MESA_SHADER_CACHE_DIR=$folder/shader-cache-$driver XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$folder}
mkdir -p "$MESA_SHADER_CACHE_DIR"
if [[ $driver == *-new ]]; then
  [ -d "$folder/mesa" ] || micromamba create --yes --quiet --prefix "$folder/mesa" --channel conda-forge mesalib libegl libglvnd
  export LD_LIBRARY_PATH=$folder/mesa/lib __EGL_VENDOR_LIBRARY_FILENAMES=$folder/mesa/share/glvnd/egl_vendor.d/50_mesa.json
  VK_DRIVER_FILES=$(ls "$folder"/mesa/share/vulkan/icd.d/*.json)
  export VK_DRIVER_FILES
fi
[ "$driver" != zink ] || dpkg -s mesa-vulkan-drivers >/dev/null 2>&1 || apt-get install -y -qq mesa-vulkan-drivers >/dev/null
[[ $driver != zink* ]] || export MESA_LOADER_DRIVER_OVERRIDE=zink LIBGL_ALWAYS_SOFTWARE=1
GALLIUM_DRIVER=${driver%-new} exec "$@"
