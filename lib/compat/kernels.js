'use strict';
// gpu.js's classes of kernel, and the members that a kernel has only because gpu.js's do.
const { openContext } = require('../api/context');
const api = require('../api/kernel');
const { addPlainSettings } = require('../api/kernel-settings');
const { toAddedFunction } = require('../data/sources');
const { badArgument } = require('../errors');
const { addLegacyMethods, upgradeSettings } = require('./legacy');

// These are accepted and stored. None of them changes a result.
addPlainSettings({
  dynamicArguments: false,
  dynamicOutput: false,
  fixIntegerDivisionAccuracy: null,
  optimizeFloatMemory: null,
  returnType: null,
  strictIntegers: false,
  tactic: null,
  useLegacyEncoder: false,
});

class Kernel extends api.Kernel {
  static get isSupported() {
    return true;
  }

  static get features() {
    return this.getFeatures();
  }

  static getFeatures() {
    const [integers, floats] = [{ rangeMax: 30 }, { rangeMax: 127 }];
    return Object.freeze({
      isFloatRead: true,
      isTextureFloat: true,
      isDrawBuffers: true,
      isIntegerDivisionAccurate: true,
      isSpeedTacticSupported: true,
      kernelMap: true,
      channelCount: 4,
      // Nothing here has such a limit, but programs size their work by it. This is a GPU's usual one.
      maxTextureSize: 16384,
      ...{ lowIntPrecision: integers, mediumIntPrecision: integers, highIntPrecision: integers },
      ...{ lowFloatPrecision: floats, mediumFloatPrecision: floats, highFloatPrecision: floats },
    });
  }

  /** @type {(context: unknown) => boolean} */
  static isContextMatch = () => false;
  /** @type {(source: string) => { argumentNames: string[], argumentTypes: string[] } | null} */
  static nativeFunctionArguments = () => null;
  /** @type {(source: string) => string | null} */
  static nativeFunctionReturnType = () => null;

  // Devices stay open for the whole process, and results are always checked.
  static destroyContext() {}
  static enableValidation() {}
  static disableValidation() {}

  /** @type {{ result?: unknown } | null} Only a kernel that was built by hand holds on to its last result. */
  #rendered = null;

  /** @param {unknown[]} args */
  build(...args) {
    super.build(...args);
    this.#rendered = {};
  }

  /** @param {unknown[]} args */
  run(...args) {
    const result = super.run(...args);
    if (this.#rendered !== null) this.#rendered.result = result;
    return result;
  }

  /** gpu.js's GL kernels work in three calls: `build`, `run` and this. */
  renderOutput() {
    if (this.#rendered && 'result' in this.#rendered) return this.#rendered.result;
    throw badArgument(
      '`renderOutput` needs `build` and then `run` before it; a call of the kernel returns its result itself',
    );
  }

  /** No device computes in less than float32. */
  getVariablePrecisionString() {
    return 'highp';
  }

  /** @param {Record<string, any>} settings */
  mergeSettings(settings) {
    super.mergeSettings(upgradeSettings(settings));
  }

  /** @param {any} subKernel In gpu.js 1.x, it may be a function. */
  addSubKernel(subKernel) {
    const property = this.subKernels?.length ?? 0;
    return super.addSubKernel(typeof subKernel === 'function' ? { source: subKernel, property } : subKernel);
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  functionToIGPUFunction(source, settings) {
    return toAddedFunction(source, settings);
  }

  /** @param {string} code It goes before all other injected code. */
  prependString(code) {
    this.setInjectedNative(`${code}\n${this.injectedNative ?? ''}`);
  }

  /** @param {string} code */
  hasPrependString(code) {
    return this.injectedNative?.includes(code) ?? false;
  }

  /**
   * Moves the kernel to the CPU engine, and runs it there.
   * @param {ArrayLike<unknown>} [args]
   * @param {string} [reason]
   */
  requestFallback(args = [], reason = 'a fallback was requested') {
    this.fallbackReason = reason;
    if (this.onRequestFallback) return this.onRequestFallback(Array.from(args));
    api.moveTo(this, openContext('cpu'));
    return this.run(...Array.from(args));
  }
}

addLegacyMethods(Kernel.prototype);

class CPUKernel extends Kernel {
  static mode = 'cpu';
}

class WebAssemblyKernel extends Kernel {
  static mode = 'webasm';
}

class DevKernel extends Kernel {
  static mode = 'dev';
}

module.exports = { CPUKernel, DevKernel, Kernel, WebAssemblyKernel };
