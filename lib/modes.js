'use strict';
// From a `GPU`'s settings to its class of kernel and its device.
const { Context, defaultDevice } = require('./context');
const { CPUKernel, WebAssemblyKernel } = require('./cpu-kernels');
const { DevKernel } = require('./dev-kernel');
const { badArgument, describe, failure } = require('./errors');
const { HeadlessGLKernel } = require('./gl-kernels');

/** @type {Map<unknown, { Kernel: typeof import('./kernel').Kernel, engine?: 'cpu' | 'gl' }>} */
const MODES = new Map([
  ['gpu', { Kernel: HeadlessGLKernel }],
  ['async', { Kernel: HeadlessGLKernel }],
  ['headlessgl', { Kernel: HeadlessGLKernel, engine: 'gl' }],
  ['cpu', { Kernel: CPUKernel, engine: 'cpu' }],
  ['webasm', { Kernel: WebAssemblyKernel, engine: 'cpu' }],
  ['dev', { Kernel: DevKernel, engine: 'cpu' }],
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

/**
 * @param {unknown} mode
 * @param {{ device?: unknown, context?: unknown }} settings
 */
function openDevice(mode, { device, context }) {
  const { engine } = modeOf(mode);
  const suits = (/** @type {Context} */ opened) => !engine || (engine === 'cpu') === (opened.device.kind === 'cpu');
  if (device != null) {
    const opened = Context.open(device);
    if (!suits(opened))
      throw badArgument(
        `mode '${mode}' cannot run on the device ${opened.device.name}; drop the setting \`mode\` or \`device\``,
      );
    return opened;
  }
  if (context instanceof Context && suits(context)) return context;
  if (engine === 'cpu') return Context.open('cpu');
  // The variable may say which GL device, but cannot overrule the need for one.
  const needsGl = engine === 'gl' || Context.isWebGL(context);
  const opened = Context.open(defaultDevice() ?? (needsGl ? 'gl' : undefined));
  return needsGl && opened.device.kind === 'cpu' ? Context.open('gl') : opened;
}

module.exports = { modeOf, openDevice };
