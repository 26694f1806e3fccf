'use strict';
// A kernel's calls, and what they leave behind.
const { Canvas } = require('./canvas');
const { Compiled } = require('./compiled');
const { Context } = require('./context');
const { badArgument, describe, failure } = require('./errors');
const functions = require('./functions');
const { KernelSettings } = require('./kernel-settings');
const { addLegacyMethods, setterOf, upgradeSettings } = require('./legacy');
const { DISPOSE } = require('./members');
const { Picture } = require('./picture');
const { Plan } = require('./plan');
const { Queue } = require('./queue');
const { RandomStream, unseeded } = require('./random');
const { keepsOnDevice, toTextures } = require('./results');
const { checkedOutput, checkedSignal } = require('./settings');
const { exportKernel, fromJSON, toJSON } = require('./stored');
const { Texture } = require('./texture');
const { tracing } = require('./tracing');
const { getVariableType } = require('./utils');

/**
 * What a class of kernel promises, whatever device it runs on.
 * @typedef {{ computesDoubles: boolean, keepsTextures: boolean, device: string }} Contract
 *   `device` is for a kernel that is constructed without a `GPU`.
 */

class Kernel extends KernelSettings {
  /** @type {string | undefined} */
  static mode = undefined;
  /** @type {Contract} */
  static contract = { computesDoubles: false, keepsTextures: true, device: 'cpu' };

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

  /** @type {string | null} */
  fallbackReason = null;
  /** @type {((args: unknown[]) => unknown) | null} */
  onRequestFallback = null;
  /** @type {import('./gpu').GPU | null} */
  gpu = null;
  validate = true;
  /** @type {((...results: unknown[]) => void) | null} For `combineKernels`, which frees them. */
  onResults = null;

  /** @type {Texture | null} The texture that each call refills. */
  texture = null;
  /** @type {Texture[] | null} The same for each sub-kernel. */
  mappedTextures = null;
  picture = new Picture(this);
  queue = new Queue();
  /** @type {import('./slot').Slot | null | undefined} Its place among the kernels of the `GPU` that made it. */
  membership;
  /** @type {Compiled | null} */
  compiled = null;

  /** @type {Context | null} */
  #device = null;
  #random = unseeded;
  #hasWarnedOfFallback = false;

  /**
   * @param {unknown} source A function, its source, or the result of `toJSON`.
   * @param {Record<string, any> | null} [settings]
   */
  constructor(source, settings) {
    super();
    const stored = typeof source === 'object' && source !== null ? fromJSON(source, settings) : null;
    this.source = functions.textOf(stored ? stored.source : source, 'source');
    this.mergeSettings(stored?.settings ?? settings ?? {});
  }

  get contract() {
    return /** @type {typeof Kernel} */ (this.constructor).contract;
  }

  /** The number under which its memory is counted. */
  get group() {
    return this.gpu?.members?.group ?? 0;
  }

  get built() {
    return this.compiled?.isBuilt ?? false;
  }

  /** @param {Record<string, any>} settings Unknown ones are ignored, as in gpu.js. */
  mergeSettings(settings) {
    const self = /** @type {any} */ (this);
    for (const [name, value] of Object.entries(upgradeSettings(settings))) {
      if (value === undefined || !Object.hasOwn(this, name)) continue;
      if (typeof self[setterOf(name)] === 'function') self[setterOf(name)](value);
      else if (['gpu', 'validate', 'onRequestFallback'].includes(name)) self[name] = value;
    }
    this.canvas ??= new Canvas(this);
    this.context ??= this.gpu?.deviceContext ?? null;
  }

  /** @param {number | null} seed Starts the stream anew. */
  setRandomSeed(seed) {
    if (seed != null && typeof seed !== 'number')
      throw badArgument(`the setting \`randomSeed\` is ${describe(seed)}, not a number`);
    this.randomSeed = seed;
    this.#random = seed == null ? unseeded : new RandomStream(seed);
    return this;
  }

  recompile() {
    this.compiled?.destroy();
    this.compiled = null;
    return this;
  }

  /** @returns {import('./native').Uniform[]} */
  listUniforms() {
    return [];
  }

  uniformsChanged() {
    this.compiled?.setUniforms(this.listUniforms());
  }

  /** @param {ArrayLike<unknown>} args */
  #prepare(args) {
    if (this.compiled?.suits(this)) {
      if (!this.compiled.isBuilt) this.#noteTypes(args);
      return this.compiled;
    }
    const Class = /** @type {typeof Kernel} */ (this.constructor);
    // Asking loads a GL driver, which a kernel that has been given its device can do without.
    if (!this.gpu && !Class.isSupported) throw failure('GPURS_DEVICE', `${Class.name} is not supported here`);
    this.#device ??= this.gpu?.deviceContext ?? Context.open(this.contract.device);
    this.context ??= this.#device;
    this.recompile();
    const compiled = (this.compiled = new Compiled(this, this.#device));
    this.uniformsChanged();
    this.#noteTypes(args);
    if (this.debug && !tracing.record) {
      const { device, ir, code } = compiled.explain(this, args);
      console.log(`gpurs-node: kernel for ${device.name}\n${ir}\n${code}`);
    }
    return compiled;
  }

  /** @param {ArrayLike<unknown>} args */
  #noteTypes(args) {
    this.argumentTypes = Array.from(
      args,
      (arg, index) => this.declaredArgumentTypes?.[index] ?? getVariableType(arg, this.strictIntegers),
    );
  }

  /**
   * What a step of a plan needs.
   * @param {unknown[]} args
   */
  prepare(args) {
    return { output: checkedOutput(this, args), compiled: this.#prepare(args), random: this.#random };
  }

  /** @param {unknown[]} args */
  build(...args) {
    this.#prepare(args).build(this, args);
  }

  /** @param {unknown[]} args With none, it is about the last call. */
  explain(...args) {
    return this.#prepare(args).explain(this, args);
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  run(...args) {
    if (tracing.record) return tracing.record(this, args);
    if (this.queue.length > 0) this.queue.flush();
    const output = checkedOutput(this, args);
    const compiled = this.#prepare(args);
    const results = compiled.run(this, output, args, this.#random, keepsOnDevice(this));
    return this.#deliver(results, compiled.fallbackReason, this);
  }

  /**
   * @param {any[]} results
   * @param {string | null} fallbackReason
   * @param {import('./results').ResultSettings} settings
   */
  #deliver(results, fallbackReason, settings) {
    if (fallbackReason !== null) this.#noteFallback(fallbackReason);
    if (keepsOnDevice(settings) || settings.graphical) toTextures(this, results, settings);
    if (settings.graphical) {
      this.picture.show(results[0].clone());
      if (!settings.pipeline) results[0] = undefined;
      else if (!settings.contract.keepsTextures) results[0] = results[0].toArray();
    }
    this.onResults?.(...results);
    return this.collect(results, settings.subKernels);
  }

  /**
   * @param {any[]} results The kernel's, then each sub-kernel's.
   * @returns {any}
   */
  collect(results, subKernels = this.subKernels) {
    if (!subKernels) return results[0];
    // Assigning a result named `__proto__` would lose it.
    return Object.fromEntries([
      ['result', results[0]],
      ...subKernels.map(({ property }, index) => [property, results[index + 1]]),
    ]);
  }

  /** @param {any} pixels What a pipeline kept of this kernel's last step. */
  show({ slot, shape }) {
    this.picture.show(new Texture(slot, shape, this));
  }

  /** @param {string} reason */
  #noteFallback(reason) {
    this.fallbackReason = reason;
    if (!this.#hasWarnedOfFallback) console.warn(`gpurs-node: a kernel runs on the other engine, because ${reason}`);
    this.#hasWarnedOfFallback = true;
  }

  /**
   * Moves the kernel to the CPU engine, and runs it there.
   * @param {ArrayLike<unknown>} [args]
   * @param {string} [reason]
   */
  requestFallback(args = [], reason = 'a fallback was requested') {
    this.fallbackReason = reason;
    if (this.onRequestFallback) return this.onRequestFallback(Array.from(args));
    this.#device = Context.open('cpu');
    return this.recompile().run(...Array.from(args));
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  exec(...args) {
    if (tracing.record) return tracing.record(this, args);
    this.picture.isAwaited = true;
    return this.queue.add(() => {
      const { contract, graphical, immutable, pipeline, reduce, subKernels } = this;
      const settings = { contract, graphical, immutable, pipeline, reduce, subKernels: subKernels && [...subKernels] };
      const [signal, plan] = [checkedSignal(this.signal), new Plan(this.group, false)];
      try {
        const wanted = plan.record(this, args).map((reference, index) => {
          return { reference, stays: keepsOnDevice(settings) || (graphical && index === 0) };
        });
        return { ...plan.call([], wanted, (results, reason) => this.#deliver(results, reason, settings)), signal };
      } finally {
        plan.release();
      }
    });
  }

  /** @returns {import('./picture').Pixels | null} */
  readPicture() {
    return this.picture.read();
  }

  /** @param {boolean} [flip] Whether the bottom row comes first. */
  getPixels(flip) {
    return this.asyncMode ? this.picture.pixelsLater(flip) : this.picture.pixels(flip);
  }

  toJSON() {
    return toJSON(this);
  }

  toString() {
    return exportKernel(this);
  }

  /** Frees the compiled code and the kernel's own textures. Calls in flight get a moment to finish. */
  destroy() {
    for (const texture of [this.texture, ...(this.mappedTextures ?? [])]) texture?.delete();
    this.picture?.clear();
    this.compiled?.destroy();
    // One that was constructed directly is in its GPU's list only if the program put it there.
    const list = this.membership === undefined ? (this.gpu?.kernels ?? []) : [];
    if (list.includes(this)) list.splice(list.indexOf(this), 1);
    this.membership?.release();
    this.texture = this.mappedTextures = this.compiled = this.membership = null;
    this.queue?.drain('the kernel');
  }

  [DISPOSE]() {
    this.destroy();
  }
}

addLegacyMethods(Kernel.prototype);

module.exports = { Kernel };
