'use strict';
const { badArgument } = require('./errors');
const { Kernel } = require('./kernel');
const { Texture } = require('./texture');
const { tracing } = require('./tracing');

/**
 * While `combined` runs, each kernel gives a fresh texture, so it may be used more than once.
 * @param {any[]} shortcuts
 * @param {unknown} combined
 */
function combineKernels(shortcuts, combined) {
  if (typeof combined !== 'function' || !shortcuts.every((shortcut) => shortcut?.kernel instanceof Kernel)) {
    throw badArgument('combineKernels takes kernels, and then the function that calls them');
  }
  /** @type {Kernel[]} */
  const kernels = [...new Set(shortcuts.map(({ kernel }) => kernel))];

  /** @this {unknown} @param {unknown[]} args */
  const run = function (...args) {
    for (const { queue } of kernels) queue.flush();
    const settings = kernels.map(({ pipeline, immutable, asyncMode }) => ({ pipeline, immutable, asyncMode }));
    /** @type {unknown[]} */
    const intermediates = [];
    for (const kernel of kernels) {
      Object.assign(kernel, {
        pipeline: kernel.contract.keepsTextures,
        immutable: true,
        asyncMode: false,
        onResults: intermediates.push.bind(intermediates),
      });
    }
    try {
      return readBack(combined.apply(this, args));
    } finally {
      kernels.forEach((kernel, index) => Object.assign(kernel, settings[index], { onResults: null }));
      for (const result of intermediates) if (result instanceof Texture) result.delete();
    }
  };
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    if (tracing.record) return combined.apply(this, args);
    return kernels.some(({ asyncMode }) => asyncMode)
      ? new Promise((resolve) => resolve(run.apply(this, args)))
      : run.apply(this, args);
  };
}

/**
 * @param {any} result A texture, or a list or a kernel map's object that may hold some.
 * @returns {unknown}
 */
function readBack(result) {
  const read = (/** @type {unknown} */ value) => (value instanceof Texture ? value.toArray() : value);
  if (Array.isArray(result)) return result.some((item) => item instanceof Texture) ? result.map(read) : result;
  if (result instanceof Texture || Object.prototype.toString.call(result) !== '[object Object]') return read(result);
  return Object.fromEntries(Object.entries(result).map(([key, value]) => [key, read(value)]));
}

module.exports = { combineKernels };
