'use strict';
// From a `GPU`'s settings to its contract and its device.
const { badArgument, describe, failure } = require('../errors');
const { Context, isWebGL, openContext } = require('./context');

/** @typedef {import('../run/program').Contract} Contract */

/** @type {Contract} */
const WITH_TEXTURES = { computesDoubles: false, keepsTextures: true, runsAsJavaScript: false };
/** @type {Contract} */
const WITH_ARRAYS = { ...WITH_TEXTURES, keepsTextures: false };

/** @type {Map<unknown, { contract: Contract, engine?: 'cpu' | 'gl' }>} */
const MODES = new Map([
  ['gpu', { contract: WITH_TEXTURES }],
  ['async', { contract: WITH_TEXTURES }],
  ['headlessgl', { contract: WITH_TEXTURES, engine: 'gl' }],
  ['cpu', { contract: { ...WITH_ARRAYS, computesDoubles: true }, engine: 'cpu' }],
  ['webasm', { contract: WITH_ARRAYS, engine: 'cpu' }],
  ['dev', { contract: { ...WITH_ARRAYS, computesDoubles: true, runsAsJavaScript: true }, engine: 'cpu' }],
]);

/** @param {unknown} mode */
function modeOf(mode) {
  const found = MODES.get(mode);
  if (found) return found;
  if (mode === 'webgl' || mode === 'webgl2' || mode === 'webgpu') {
    throw failure(
      'GPURS_DEVICE',
      `A requested mode of "${mode}" and is not supported in Node. Use mode '${mode === 'webgpu' ? 'async' : 'gpu'}', or 'headlessgl' to insist on GL`,
    );
  }
  throw badArgument(
    `the setting \`mode\` is ${describe(mode)}, which is not supported. Use one of ${[...MODES.keys()].join(', ')}`,
  );
}

/** The device that `GPURS_DEVICE` names, if any. */
function defaultDevice() {
  const setting = process.env.GPURS_DEVICE?.trim() || undefined;
  return /^\d+$/.test(setting ?? '') ? Number(setting) : setting;
}

/**
 * @param {unknown} mode
 * @param {{ device?: unknown, context?: unknown }} settings
 */
function contextFor(mode, { device, context }) {
  const { engine } = modeOf(mode);
  const suits = (/** @type {Context} */ opened) => !engine || (engine === 'cpu') === (opened.device.kind === 'cpu');
  if (device != null) {
    const opened = openContext(device);
    if (!suits(opened))
      throw badArgument(
        `mode '${mode}' cannot run on the device ${opened.device.name}; drop the setting \`mode\` or \`device\``,
      );
    return opened;
  }
  if (context instanceof Context && suits(context)) return context;
  if (engine === 'cpu') return openContext('cpu');
  // The variable may say which GL device, but cannot overrule the need for one.
  const needsGl = engine === 'gl' || isWebGL(context);
  const opened = openContext(defaultDevice() ?? (needsGl ? 'gl' : undefined));
  return needsGl && opened.device.kind === 'cpu' ? openContext('gl') : opened;
}

module.exports = { contextFor, modeOf };
