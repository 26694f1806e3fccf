'use strict';
// Which textures a kernel's results become. Unless it is `immutable`, each call refills the
// textures of the last one, as gpu.js documents.
const { Texture, refill } = require('./texture');

/** @typedef {import('./kernel').Kernel} Kernel */

/** @param {Kernel} kernel */
const givesTexturesAway = ({ immutable, pipeline, contract }) => immutable && pipeline && contract.keepsTextures;

/**
 * @param {Kernel} kernel
 * @param {number} index 0 for the kernel's result, then those of its sub-kernels.
 */
function textureToRefill(kernel, index) {
  const last = index === 0 ? kernel.texture : kernel.mappedTextures?.[index - 1];
  return last?.texture && !givesTexturesAway(kernel) ? last : undefined;
}

/**
 * A slot that no clone shares.
 * @param {Kernel} kernel
 * @param {number} index
 */
function slotToRefill(kernel, index) {
  const slot = textureToRefill(kernel, index)?.texture;
  return slot?.users === 1 ? slot : undefined;
}

/**
 * @param {Kernel} kernel
 * @param {any[]} results Those that stayed on the device are replaced.
 */
function toTextures(kernel, results) {
  results.forEach(({ slot, shape }, index) => {
    if (!slot) return;
    const last = textureToRefill(kernel, index);
    if (last) refill(last, slot, shape);
    const texture = (results[index] = last ?? new Texture(slot, shape, kernel));
    if (givesTexturesAway(kernel)) return;
    if (index === 0) kernel.texture = texture;
    else (kernel.mappedTextures ??= [])[index - 1] = texture;
  });
}

module.exports = { slotToRefill, toTextures };
