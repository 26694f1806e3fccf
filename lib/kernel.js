'use strict';
const { Compiled } = require('./compiled');
const { Canvas, Context, paint } = require('./context');
const { badArgument, describe, failure } = require('./errors');
const functions = require('./functions');
const { flipPixels } = require('./images');
const { toDimensions } = require('./input');
const { addLegacyMethods, setterOf, upgradeSettings } = require('./legacy');
const { RandomStream, unseeded } = require('./random');
const { toTextures } = require('./results');
const { checkedOutput } = require('./settings');
const { exportKernel, fromJSON, toJSON } = require('./stored');
const { imageOf } = require('./texture');
const { getVariableType } = require('./utils');

/** @typedef {import('./texture').Texture} Texture */

/**
 * What a class of kernel promises, whatever device it runs on.
 * @typedef {{ computesDoubles: boolean, keepsTextures: boolean, device: string }} Contract
 *   `device` is for a kernel that is constructed without a `GPU`.
 */

/** Settings that are plain fields, with their defaults. Each gets a chainable setter. */
const PLAIN_SETTINGS = {
  asyncMode: false,
  canvas: null,
  constants: null,
  constantTypes: null,
  context: null,
  debug: false,
  dynamicArguments: false,
  dynamicOutput: false,
  fallback: true,
  fixIntegerDivisionAccuracy: null,
  graphical: false,
  immutable: false,
  loopMaxIterations: 0,
  optimizeFloatMemory: null,
  pipeline: false,
  precision: null,
  returnType: null,
  strictIntegers: false,
  tactic: null,
  useLegacyEncoder: false,
};

/** Ignoring one of these, like any other unknown setting, would silently change what a call means. */
const UNAVAILABLE_SETTINGS = ['checkBounds', 'format', 'reduce', 'signal', 'timeout'];

/** Holds the plain settings, so that `Kernel` has their types. */
const Settings = /** @type {new () => Record<keyof typeof PLAIN_SETTINGS, any>} */ (
  /** @type {unknown} */ (
    class {
      constructor() {
        Object.assign(this, PLAIN_SETTINGS);
      }
    }
  )
);

for (const name of Object.keys(PLAIN_SETTINGS)) {
  /** @this {any} @param {unknown} setting */
  const value = function (setting) {
    this[name] = setting;
    return this;
  };
  Object.defineProperty(Settings.prototype, setterOf(name), { value, writable: true, configurable: true });
}

class Kernel extends Settings {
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

  /** @type {number[] | null} */
  output = null;
  /** @type {import('./functions').AddedFunction[]} */
  functions = [];
  /** @type {import('./functions').NamedSource[]} */
  nativeFunctions = [];
  /** @type {string | null} */
  injectedNative = null;
  /** @type {(import('./functions').NamedSource & { property: string | number })[] | null} */
  subKernels = null;
  /** @type {string[] | null} Those declared, or else those of the first call. */
  argumentTypes = null;
  /** @type {string[] | null} */
  declaredArgumentTypes = null;
  /** @type {number | null} */
  randomSeed = null;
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
  /** @type {Texture | null} The pixels of the last call. */
  picture = null;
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

  get argumentNames() {
    return [...functions.parametersOf(this.source).names];
  }

  get built() {
    return this.compiled?.isBuilt ?? false;
  }

  /** @param {Record<string, any>} settings Unknown ones are ignored, as in gpu.js. */
  mergeSettings(settings) {
    const self = /** @type {any} */ (this);
    for (const [name, value] of Object.entries(upgradeSettings(settings))) {
      if (value && UNAVAILABLE_SETTINGS.includes(name))
        throw badArgument(`the setting \`${name}\` is not available in this release`);
      if (value === undefined || !Object.hasOwn(this, name)) continue;
      if (typeof self[setterOf(name)] === 'function') self[setterOf(name)](value);
      else if (['gpu', 'validate', 'onRequestFallback'].includes(name)) self[name] = value;
    }
    this.canvas ??= new Canvas(this);
    this.context ??= this.gpu?.deviceContext ?? null;
  }

  /** @param {unknown} output */
  setOutput(output) {
    this.output = toDimensions(output);
    return this;
  }

  /** @param {any} types */
  setArgumentTypes(types) {
    this.argumentTypes = this.declaredArgumentTypes =
      types && functions.typesByPosition(types, () => this.argumentNames);
    return this;
  }

  /** @param {number | null} seed Starts the stream anew. */
  setRandomSeed(seed) {
    if (seed != null && typeof seed !== 'number')
      throw badArgument(`the setting \`randomSeed\` is ${describe(seed)}, not a number`);
    this.randomSeed = seed;
    this.#random = seed == null ? unseeded : new RandomStream(seed);
    return this;
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  functionToIGPUFunction(source, settings) {
    return functions.toAddedFunction(source, settings);
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  addFunction(source, settings) {
    this.functions.push(this.functionToIGPUFunction(source, settings));
    return this.#recompile();
  }

  /** @param {unknown} list As in gpu.js, these add to the functions that the kernel has. */
  setFunctions(list) {
    for (const definition of functions.listOf(list, 'functions')) this.addFunction(definition);
    return this;
  }

  /**
   * @param {string} name
   * @param {unknown} source
   * @param {object} [settings]
   */
  addNativeFunction(name, source, settings) {
    this.nativeFunctions.push(functions.toNativeFunction(name, source, settings));
    return this.#recompile();
  }

  /** @param {unknown} list */
  setNativeFunctions(list) {
    for (const native of functions.listOf(list, 'nativeFunctions'))
      this.addNativeFunction(native?.name, native?.source, native);
    return this;
  }

  /** @param {unknown} source */
  setInjectedNative(source) {
    this.injectedNative = source == null ? null : functions.textOf(source, 'the injected code');
    return this.#recompile();
  }

  /** @param {string} code It goes before all other injected code. */
  prependString(code) {
    this.setInjectedNative(`${code}\n${this.injectedNative ?? ''}`);
  }

  /** @param {string} code */
  hasPrependString(code) {
    return this.injectedNative?.includes(code) ?? false;
  }

  /** @param {any} subKernel `{ source, property, name }`, or in gpu.js 1.x a function. */
  addSubKernel(subKernel) {
    if (typeof subKernel === 'function') subKernel = { source: subKernel, property: this.subKernels?.length ?? 0 };
    if (!subKernel?.source) throw badArgument('subKernel missing "source" property');
    if (subKernel.property == null) throw badArgument('subKernel missing "property" property');
    const { name, source } = functions.toAddedFunction(subKernel);
    if (!name) throw badArgument('subKernel missing "name" property');
    (this.subKernels ??= []).push({ name, source, property: subKernel.property });
    return this.#recompile();
  }

  /** @param {any[] | null} list */
  setSubKernels(list) {
    this.subKernels = list && [];
    for (const subKernel of functions.listOf(list, 'subKernels')) this.addSubKernel(subKernel);
    return this.#recompile();
  }

  #recompile() {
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
    if (this.compiled?.isBuilt && this.compiled.suits(this)) return this.compiled;
    const Class = /** @type {typeof Kernel} */ (this.constructor);
    // Asking loads a GL driver, which a kernel that has been given its device can do without.
    if (!this.gpu && !Class.isSupported) throw failure('GPURS_DEVICE', `${Class.name} is not supported here`);
    this.#device ??= this.gpu?.deviceContext ?? Context.open(this.contract.device);
    this.context ??= this.#device;
    // One that never got as far as a program may still be reading the arguments of an outer call.
    if (this.built) this.#recompile();
    const compiled = (this.compiled = new Compiled(this, this.#device));
    this.uniformsChanged();
    this.argumentTypes = Array.from(
      args,
      (arg, index) => this.declaredArgumentTypes?.[index] ?? getVariableType(arg, this.strictIntegers),
    );
    if (this.debug) {
      const { device, ir, code } = compiled.explain(this, args);
      console.log(`gpurs-node: kernel for ${device.name}\n${ir}\n${code}`);
    }
    return compiled;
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
    const output = checkedOutput(this, args);
    const compiled = this.#prepare(args);
    const keepsOnDevice = this.pipeline && this.contract.keepsTextures;
    const results = compiled.run(this, output, args, this.#random, keepsOnDevice);
    if (compiled.fallbackReason !== null) this.#noteFallback(compiled.fallbackReason);
    if (keepsOnDevice || this.graphical) toTextures(this, results);
    if (this.graphical) this.#keepPicture(results);
    this.onResults?.(...results);
    return this.collect(results);
  }

  /**
   * @param {any[]} results The kernel's, then each sub-kernel's.
   * @returns {any}
   */
  collect(results) {
    if (!this.subKernels) return results[0];
    /** @type {Record<string, unknown>} */
    const byProperty = { result: results[0] };
    this.subKernels.forEach(({ property }, index) => (byProperty[property] = results[index + 1]));
    return byProperty;
  }

  /** @param {any[]} results */
  #keepPicture(results) {
    this.picture?.delete();
    const picture = (this.picture = results[0].clone());
    paint(this.canvas, () => imageOf(picture));
    if (!this.pipeline) results[0] = undefined;
    else if (!this.contract.keepsTextures) results[0] = picture.toArray();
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
    return this.#recompile().run(...Array.from(args));
  }

  /** @param {unknown[]} args */
  async exec(...args) {
    return this.run(...args);
  }

  /** @returns {{ width: number, height: number, data: Uint8ClampedArray } | null} */
  readPicture() {
    return this.picture && imageOf(this.picture);
  }

  /** @param {boolean} [flip] Whether the bottom row comes first. */
  getPixels(flip) {
    const picture = this.readPicture();
    if (!picture)
      throw badArgument(
        `there are no pixels to get: ${this.graphical ? 'call the kernel first' : 'set `graphical: true`'}`,
      );
    const pixels = flip ? flipPixels(picture.data, picture.width, picture.height) : picture.data;
    return this.asyncMode ? Promise.resolve(pixels) : pixels;
  }

  toJSON() {
    return toJSON(this);
  }

  toString() {
    return exportKernel(this);
  }

  /** Frees the compiled code and the kernel's own textures. */
  destroy() {
    for (const texture of [this.texture, this.picture, ...(this.mappedTextures ?? [])]) texture?.delete();
    this.compiled?.destroy();
    this.texture = this.picture = this.mappedTextures = this.compiled = null;
    const index = this.gpu?.kernels.indexOf(this) ?? -1;
    if (index >= 0) this.gpu?.kernels.splice(index, 1);
  }
}

addLegacyMethods(Kernel.prototype);

module.exports = { Kernel };
