'use strict';
// Which textures a kernel's results become. Unless it is `immutable`, each call refills the
// textures of the last one, as gpu.js documents.
const { Texture, refill } = require('./texture');

/**
 * @typedef {import('./kernel').Kernel} Kernel
 * @typedef {Pick<Kernel, 'contract' | 'graphical' | 'immutable' | 'pipeline' | 'reduce' | 'subKernels'>} ResultSettings
 *   Those of a kernel, as they were at a call.
 */

/** @param {ResultSettings} settings */
const keepsOnDevice = ({ pipeline, reduce, contract }) => pipeline && contract.keepsTextures && !reduce;

/** @param {ResultSettings} settings */
const givesTexturesAway = (settings) => settings.immutable && keepsOnDevice(settings);

/**
 * @param {Kernel} kernel
 * @param {number} index 0 for the kernel's result, then those of its sub-kernels.
 * @param {ResultSettings} settings
 */
function textureToRefill(kernel, index, settings) {
  const last = index === 0 ? kernel.texture : kernel.mappedTextures?.[index - 1];
  return last?.texture && !givesTexturesAway(settings) ? last : undefined;
}

/**
 * A slot that no clone shares.
 * @param {Kernel} kernel
 * @param {number} index
 */
function slotToRefill(kernel, index) {
  const slot = textureToRefill(kernel, index, kernel)?.texture;
  return slot?.users === 1 ? slot : undefined;
}

/**
 * @param {Kernel} kernel
 * @param {any[]} results Those that stayed on the device are replaced.
 * @param {ResultSettings} settings
 */
function toTextures(kernel, results, settings) {
  results.forEach(({ slot, shape }, index) => {
    if (!slot) return;
    const last = textureToRefill(kernel, index, settings);
    if (last) refill(last, slot, shape);
    const texture = (results[index] = last ?? new Texture(slot, shape, kernel));
    if (givesTexturesAway(settings)) return;
    if (index === 0) kernel.texture = texture;
    else (kernel.mappedTextures ??= [])[index - 1] = texture;
  });
}

module.exports = { keepsOnDevice, slotToRefill, toTextures };
