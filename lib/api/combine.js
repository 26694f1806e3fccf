'use strict';
// `gpu.combineKernels`. Its function makes ordinary synchronous calls, whose results stay on the device.
const { isPlainObject } = require('../data/kinds');
const { Texture } = require('../data/texture');
const { badArgument } = require('../errors');
const { Kernel, runnerOf } = require('./kernel');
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
  const kernels = shortcuts.map(({ kernel }) => kernel);
  const runners = kernels.map(runnerOf);

  /** @this {unknown} @param {unknown[]} args */
  const run = function (...args) {
    // One combination may call another.
    const outer = runners.map(({ intermediates }) => intermediates);
    /** @type {Texture[]} */
    const intermediates = [];
    for (const runner of runners) runner.intermediates = intermediates;
    try {
      return readBack(combined.apply(this, args), 2);
    } finally {
      runners.forEach((runner, index) => (runner.intermediates = outer[index]));
      for (const texture of intermediates) texture.delete();
    }
  };
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    if (tracing.record) return combined.apply(this, args);
    const isAsync = kernels.some((kernel) => kernel.asyncMode && runnerOf(kernel).intermediates === null);
    return isAsync ? new Promise((resolve) => resolve(run.apply(this, args))) : run.apply(this, args);
  };
}

/**
 * @param {any} result A texture, or lists and objects that may hold some. Those that hold none stay as they are.
 * @param {number} depth How many more levels to look into: a list may hold a kernel map, whose result has fields.
 * @returns {unknown}
 */
function readBack(result, depth) {
  if (result instanceof Texture) return result.toArray();
  if (depth < 0 || typeof result !== 'object' || result === null) return result;
  if (!Array.isArray(result) && !isPlainObject(result)) return result;
  const parts = Object.entries(result).map(([key, part]) => [key, readBack(part, depth - 1)]);
  if (parts.every(([key, part]) => Object.is(part, result[/** @type {string} */ (key)]))) return result;
  return Array.isArray(result) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
}

module.exports = { combineKernels };
