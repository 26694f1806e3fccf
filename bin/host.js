'use strict';
// What the file system shows of a machine's GPUs and their drivers.
const fs = require('node:fs');
const path = require('node:path');

const VENDOR_FOLDERS = ['/etc/glvnd/egl_vendor.d', '/usr/share/glvnd/egl_vendor.d'];
const LIBRARY_FOLDERS = ['/usr/lib', '/usr/lib64', '/usr/lib/x86_64-linux-gnu', '/usr/lib/aarch64-linux-gnu'];

/**
 * @template T
 * @param {() => T} read
 * @returns {T | undefined} Nothing for what is absent or forbidden.
 */
function ifReadable(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/**
 * @param {string} root
 * @param {NodeJS.ProcessEnv} env
 */
function readHost(root = '/', env = process.env) {
  const at = (/** @type {string} */ file) => path.join(root, file);
  const exists = (/** @type {string} */ file) => fs.existsSync(at(file));
  const list = (/** @type {string} */ folder) =>
    (ifReadable(() => fs.readdirSync(at(folder))) ?? []).map((name) => `${folder}/${name}`);
  const canUse = (/** @type {string} */ file) =>
    ifReadable(() => fs.accessSync(at(file), fs.constants.R_OK | fs.constants.W_OK) ?? true);

  // libEGL finds drivers through these files, and the two variables override where it looks.
  const vendorFolders = env.__EGL_VENDOR_LIBRARY_DIRS?.split(':') ?? VENDOR_FOLDERS;
  const vendorFiles =
    env.__EGL_VENDOR_LIBRARY_FILENAMES?.split(':') ??
    vendorFolders.flatMap(list).filter((file) => file.endsWith('.json'));
  const libraryFolders = [...LIBRARY_FOLDERS, ...(env.LD_LIBRARY_PATH?.split(':') ?? [])];
  const renderNodes = list('/dev/dri').filter((file) => file.includes('/renderD'));
  const nvidiaNodes = list('/dev').filter((file) => /\/nvidia(ctl|\d+)$/.test(file));
  return {
    platform: process.platform,
    env,
    isContainer: ['/.dockerenv', '/run/.containerenv'].some(exists) || 'KUBERNETES_SERVICE_HOST' in env,
    vendorPlaces: env.__EGL_VENDOR_LIBRARY_FILENAMES?.split(':') ?? vendorFolders,
    vendorTexts: vendorFiles.flatMap((file) => ifReadable(() => fs.readFileSync(at(file), 'utf8')) ?? []),
    hasRenderNode: renderNodes.length > 0,
    hasNvidiaNode: nvidiaNodes.length > 0,
    hasNvidiaEgl: libraryFolders.some((folder) => exists(`${folder}/libEGL_nvidia.so.0`)),
    forbiddenNodes: [...renderNodes, ...nvidiaNodes].filter((file) => !canUse(file)),
  };
}

module.exports = { readHost };
