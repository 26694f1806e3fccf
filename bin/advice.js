'use strict';
// The likely reasons that no hardware GPU was found, each with its fix.

/**
 * @typedef {ReturnType<typeof import('./host').readHost>} Host
 * @typedef {{ hasLibEgl: boolean, hasGl: boolean }} Egl What the addon found.
 * @typedef {{ code: string, cause: string, fix: string }} Advice
 */

const NVIDIA_VENDOR_FILE = '{"file_format_version":"1.0.0","ICD":{"library_path":"libEGL_nvidia.so.0"}}';
const INSTALL_MESA = 'Debian and Ubuntu: libegl-mesa0 libgl1-mesa-dri; Alpine: mesa-egl mesa-dri-gallium';

/**
 * @param {Host} host
 * @param {Egl} egl
 * @returns {Generator<Advice>}
 */
function* aboutEgl({ env, vendorPlaces, vendorTexts }, { hasLibEgl, hasGl }) {
  if (!hasLibEgl) {
    yield {
      code: 'no-libegl',
      cause: `${env.GPURS_LIBEGL ? `${env.GPURS_LIBEGL}, which GPURS_LIBEGL names,` : 'libEGL'} could not be loaded.`,
      fix: `${env.GPURS_LIBEGL ? 'Correct or unset the variable, and install' : 'Install'} libEGL (Debian and Ubuntu: libegl1; Fedora: libglvnd-egl; Alpine: mesa-egl).`,
    };
  } else if (!hasGl && vendorTexts.length === 0) {
    yield {
      code: 'no-vendor-file',
      cause: `libEGL knows of no driver: there is no vendor file at ${vendorPlaces.join(' or ')}.`,
      fix: `Install your GPU's driver with its EGL library, or Mesa (${INSTALL_MESA}).`,
    };
  }
}

/**
 * @param {Host} host
 * @returns {Generator<Advice>}
 */
function* aboutNvidia({ env, isContainer, hasNvidiaEgl, vendorTexts }) {
  const capabilities = env.NVIDIA_DRIVER_CAPABILITIES;
  if (!hasNvidiaEgl && isContainer && !/\b(graphics|all)\b/.test(capabilities ?? '')) {
    yield {
      code: 'no-nvidia-graphics',
      cause: `The container has an NVIDIA GPU without the graphics capability: NVIDIA_DRIVER_CAPABILITIES is ${capabilities ? `"${capabilities}"` : 'not set'}.`,
      fix: 'Start the container with NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility.',
    };
  } else if (!hasNvidiaEgl) {
    yield {
      code: 'no-nvidia-egl',
      cause: "There is an NVIDIA GPU, but not its driver's EGL library, libEGL_nvidia.so.0.",
      fix: `Install the driver's GL part${isContainer ? ' on the host' : ''} (Debian: libegl-nvidia0; Ubuntu: libnvidia-gl-VERSION).`,
    };
  } else if (!vendorTexts.some((text) => text.includes('libEGL_nvidia'))) {
    yield {
      code: 'no-nvidia-vendor-file',
      cause: "NVIDIA's EGL library is there, but no vendor file tells libEGL of it.",
      fix: `Write ${NVIDIA_VENDOR_FILE} to /usr/share/glvnd/egl_vendor.d/10_nvidia.json.`,
    };
  }
}

/**
 * @param {Host} host
 * @returns {Generator<Advice>}
 */
function* aboutDeviceNodes({ isContainer, hasRenderNode, hasNvidiaNode, forbiddenNodes }) {
  if (forbiddenNodes.length > 0) {
    const [node] = forbiddenNodes;
    yield {
      code: 'no-access',
      cause: `This user may not read and write ${forbiddenNodes.join(', ')}.`,
      fix: isContainer
        ? `Start the container with --group-add "$(stat -c %g ${node})".`
        : `Run sudo usermod -aG "$(stat -c %G ${node})" "$USER", and log in again.`,
    };
  } else if (!hasRenderNode && !hasNvidiaNode) {
    yield {
      code: 'no-device-node',
      cause: 'No GPU is visible: there is no /dev/dri/renderD* and no /dev/nvidia*.',
      fix: isContainer
        ? 'If the host has one, start the container with --gpus all (NVIDIA) or --device /dev/dri (AMD, Intel).'
        : 'If the machine has one, install its kernel driver.',
    };
  }
}

/**
 * @param {Host} host
 * @param {Egl} egl
 * @returns {Advice[]}
 */
function adviceFor(host, egl) {
  if (host.platform !== 'linux') {
    const cause = `${host.platform} has no EGL of its own, and the GL engine needs one.`;
    return [{ code: 'not-linux', cause, fix: 'Use the CPU engine here, or Linux for a GPU.' }];
  }
  const advice = [...aboutEgl(host, egl), ...(host.hasNvidiaNode ? aboutNvidia(host) : []), ...aboutDeviceNodes(host)];
  if (advice.length > 0) return advice;
  return [
    {
      code: 'no-driver',
      cause: 'A GPU is visible, but no installed driver offers OpenGL 4.3 or ES 3.1 on it.',
      fix: host.hasNvidiaNode
        ? "Check with nvidia-smi that the driver's libraries match its kernel module."
        : `Install a Mesa that is newer than the GPU (${INSTALL_MESA}).`,
    },
  ];
}

module.exports = { adviceFor };
