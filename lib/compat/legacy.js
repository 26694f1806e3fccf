'use strict';
// The names of gpu.js 1.x, as aliases of today's.
const { setterOf } = require('../api/kernel-settings');
const { warnOnce } = require('../errors');

const toPrecision = (/** @type {unknown} */ isFloat) => (isFloat ? 'single' : 'unsigned');

/**
 * Each old setting, with the one that replaces it and how its value converts.
 * @type {Record<string, [string, (value: any) => unknown] | []>}
 */
const SETTINGS = {
  dimensions: ['output', (size) => size],
  outputToTexture: ['pipeline', Boolean],
  outputImmutable: ['immutable', Boolean],
  floatTextures: ['optimizeFloatMemory', Boolean],
  floatOutput: ['precision', toPrecision],
  floatOutputForce: ['precision', toPrecision],
  webGl: ['context', (context) => context],
  // Nothing needs these any more.
  hardcodeConstants: [],
  wraparound: [],
  copyData: [],
  warnVarUsage: [],
};

/** gpu.js 2 prints no warning for these. */
const QUIET = new Set([
  'dimensions',
  'floatOutputForce',
  'webGl',
  'hardcodeConstants',
  'wraparound',
  'copyData',
  'warnVarUsage',
]);

/**
 * @param {string} kind
 * @param {string} name
 * @param {string} [replacement]
 */
function warnDeprecated(kind, name, replacement) {
  warnOnce(`the ${kind} "${name}" is deprecated; ${replacement ? `use "${replacement}"` : 'it has no effect'}`);
}

/** @param {Record<string, any>} settings */
function upgradeSettings(settings) {
  const upgraded = { ...settings };
  for (const [name, [replacement, convert]] of Object.entries(SETTINGS)) {
    if (!(name in upgraded)) continue;
    if (!QUIET.has(name)) warnDeprecated('setting', name, replacement);
    if (replacement && convert) upgraded[replacement] ??= convert(upgraded[name]);
    delete upgraded[name];
  }
  return upgraded;
}

/** @param {any} prototype `Kernel.prototype`. */
function addLegacyMethods(prototype) {
  /** @type {(name: string, replacement: string | undefined, body: (kernel: any, ...args: any[]) => unknown) => void} */
  const define = (name, replacement, body) => {
    /** @this {any} @param {any[]} args */
    function value(...args) {
      warnDeprecated('method', name, replacement);
      return body(this, ...args);
    }
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  };
  for (const [name, [replacement, convert]] of Object.entries(SETTINGS)) {
    const setter = replacement && setterOf(replacement);
    define(setterOf(name), setter, (kernel, value) => (setter && convert ? kernel[setter](convert(value)) : kernel));
  }
  define('getCanvas', 'canvas', (kernel) => kernel.canvas);
  define('getWebGl', 'context', (kernel) => kernel.context);
  define('execute', 'exec', (kernel, ...args) => kernel.exec(...args));
  define('addSubKernelProperty', 'addSubKernel', (kernel, property, source) =>
    kernel.addSubKernel({ property, source }),
  );
  Object.defineProperty(prototype, 'dimensions', {
    get() {
      return this.output;
    },
    set(size) {
      this.setOutput(size);
    },
  });
}

module.exports = { addLegacyMethods, upgradeSettings, warnDeprecated };
