'use strict';
// A kernel as users hold it: its settings, and methods that hand the work to its runner.
const { toDimensions } = require('../data/input');
const sources = require('../data/sources');
const { exportKernel, fromJSON, toJSON } = require('../data/stored');
const { DISPOSE } = require('../dispose');
const { badArgument, describe } = require('../errors');
const { usedConstants } = require('../run/program');
const { RandomStream, unseeded } = require('../run/random');
const { Runner } = require('../run/runner');
const { Canvas, showPicture } = require('./canvas');
const { deviceOf, openContext } = require('./context');
const { hostOf, leaveHost } = require('./host');
const { PlainSettings, setterOf } = require('./kernel-settings');
const { modeOf } = require('./modes');
const { warnIfMisspelt } = require('./spelling');
const { tracing } = require('./tracing');

/** Settings that are taken as they are, and have no setter. */
const WITHOUT_SETTER = ['gpu', 'validate', 'onRequestFallback'];

/** A subclass may have a method of this name, which gives the context of a kernel that has no `GPU`. */
const OPEN_CONTEXT = Symbol('openContext');

/** @type {(kernel: Kernel) => Runner} */
let runnerOf;
/** @type {(kernel: Kernel, context: import('./context').Context) => void} Its later calls run there. */
let moveTo;

class Kernel extends PlainSettings {
  /** @type {string | undefined} The mode whose contract it keeps, whatever its `GPU`'s. */
  static mode = undefined;

  source = '';
  /** @type {number[] | null} */
  output = null;
  /** @type {import('../data/sources').AddedFunction[]} */
  functions = [];
  /** @type {import('../data/sources').NamedSource[]} */
  nativeFunctions = [];
  /** @type {string | null} */
  injectedNative = null;
  /** @type {(import('../data/sources').NamedSource & { property: string | number })[] | null} */
  subKernels = null;
  /** @type {string[] | null} Those declared, or else those of the first call. */
  argumentTypes = null;
  /** @type {Record<string, unknown> | null} */
  scope = null;
  /** @type {number | null} */
  randomSeed = null;
  /** @type {string | null} */
  fallbackReason = null;
  /** @type {import('./gpu').GPU | null} */
  gpu = null;
  validate = true;
  /** @type {((args: unknown[]) => unknown) | null} */
  onRequestFallback = null;
  /** @type {import('../data/texture').Texture | null} The texture that each call refills. */
  texture = null;
  /** @type {import('../data/texture').Texture[] | null} The same for each sub-kernel. */
  mappedTextures = null;

  #runner;
  #mode;
  /** @type {import('./context').Context | null} */
  #context = null;

  static {
    runnerOf = (kernel) => kernel.#runner;
    moveTo = (kernel, context) => {
      kernel.#context = context;
      kernel.#runner.dropProgram();
    };
  }

  /**
   * @param {unknown} source A function, its source, or the result of `toJSON`.
   * @param {Record<string, any> | null} [settings]
   */
  constructor(source, settings) {
    super();
    const owner = { host: () => this.#host(), onPicture: () => showPicture(this, this.#runner.picture) };
    const { contract } = modeOf(new.target.mode ?? settings?.gpu?.mode ?? 'gpu');
    const stored = typeof source === 'object' && source !== null ? fromJSON(source, settings) : null;
    const original = stored ? stored.source : source;
    this.#runner = new Runner(this, contract, owner, typeof original === 'function' ? original : null);

    this.source = sources.textOf(original, 'source');
    this.#mode = settings?.gpu?.mode ?? new.target.mode;
    this.mergeSettings(stored?.settings ?? settings ?? {});
    if (stored) this.#runner.uniforms = stored.uniforms;
    if (this.#mode === 'async' && !stored?.staysSynchronous) this.asyncMode = settings?.asyncMode ?? true;
    this.fallback ??= this.gpu?.fallback ?? true;
  }

  #host() {
    const host = hostOf(this.gpu);
    this.#context ??= host?.context ?? this[OPEN_CONTEXT]();
    this.context ??= this.#context;
    return { device: deviceOf(this.#context), group: host?.group ?? 0 };
  }

  [OPEN_CONTEXT]() {
    return openContext('cpu');
  }

  get built() {
    return this.#runner.isBuilt;
  }

  get argumentNames() {
    return [...sources.parametersOf(this.source).names];
  }

  /** @param {Record<string, any>} settings Unknown ones are ignored, as in gpu.js. */
  mergeSettings(settings) {
    const self = /** @type {any} */ (this);
    const hasSetter = (/** @type {string} */ name) =>
      Object.hasOwn(this, name) && typeof self[setterOf(name)] === 'function';
    for (const [name, value] of Object.entries(settings)) {
      if (value === undefined) continue;
      if (hasSetter(name)) self[setterOf(name)](value);
      else if (WITHOUT_SETTER.includes(name)) self[name] = value;
      else warnIfMisspelt(name, Object.keys(this).filter(hasSetter));
    }
    this.canvas ??= new Canvas(this, this.#runner.picture);
    this.context ??= hostOf(this.gpu)?.context ?? null;
  }

  /** @param {unknown} output */
  setOutput(output) {
    this.output = toDimensions(output);
    return this;
  }

  /** @param {any} types */
  setArgumentTypes(types) {
    this.argumentTypes = types ? sources.typesByPosition(types, () => this.argumentNames) : null;
    this.#runner.declaredArgumentTypes = this.argumentTypes;
    return this;
  }

  /** @param {number | null} seed Starts the stream anew. */
  setRandomSeed(seed) {
    if (seed != null && typeof seed !== 'number')
      throw badArgument(`the setting \`randomSeed\` is ${describe(seed)}, not a number`);
    this.randomSeed = seed;
    this.#runner.random = seed == null ? unseeded : new RandomStream(seed);
    return this;
  }

  /** @param {Record<string, unknown> | null} scope */
  setScope(scope) {
    this.scope = scope;
    return this.#sourcesChanged();
  }

  #sourcesChanged() {
    this.#runner.dropProgram();
    return this;
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  addFunction(source, settings) {
    this.functions.push(sources.toAddedFunction(source, settings));
    return this.#sourcesChanged();
  }

  /** @param {unknown} list As in gpu.js, these add to the functions that the kernel has. */
  setFunctions(list) {
    for (const definition of sources.listOf(list, 'functions')) this.addFunction(definition);
    return this;
  }

  /**
   * @param {string} name
   * @param {unknown} source
   * @param {object} [settings]
   */
  addNativeFunction(name, source, settings) {
    this.nativeFunctions.push(sources.toNativeFunction(name, source, settings));
    return this.#sourcesChanged();
  }

  /** @param {unknown} list */
  setNativeFunctions(list) {
    for (const native of sources.listOf(list, 'nativeFunctions'))
      this.addNativeFunction(native?.name, native?.source, native);
    return this;
  }

  /** @param {unknown} source */
  setInjectedNative(source) {
    this.injectedNative = source == null ? null : sources.textOf(source, 'the injected code');
    return this.#sourcesChanged();
  }

  /** @param {any} subKernel `{ source, property, name }`. */
  addSubKernel(subKernel) {
    if (!subKernel?.source) throw badArgument('subKernel missing "source" property');
    if (subKernel.property == null) throw badArgument('subKernel missing "property" property');
    const added = sources.toAddedFunction(subKernel);
    const { name, source } = added;
    if (!name) throw badArgument('subKernel missing "name" property');
    (this.subKernels ??= []).push(sources.withOriginal({ name, source, property: subKernel.property }, added));
    return this.#sourcesChanged();
  }

  /** @param {any[] | null} list */
  setSubKernels(list) {
    this.subKernels = list && [];
    for (const subKernel of sources.listOf(list, 'subKernels')) this.addSubKernel(subKernel);
    return this.#sourcesChanged();
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  run(...args) {
    return tracing.record ? tracing.record(this, args) : this.#runner.run(args);
  }

  /**
   * @param {unknown[]} args
   * @returns {any}
   */
  exec(...args) {
    return tracing.record ? tracing.record(this, args) : this.#runner.exec(args);
  }

  /**
   * @param {unknown} target
   * @param {unknown[]} args
   */
  into(target, ...args) {
    if (tracing.record) throw badArgument('`into` runs at once, so it cannot be a step of a pipeline; call the kernel');
    return this.#runner.into(target, args);
  }

  /** @param {unknown[]} args */
  build(...args) {
    if (!this.#runner.contract.runsAsJavaScript) this.#runner.inspect(args, (call) => call.program.compile(call));
  }

  /** @param {unknown[]} args With none, it is about the last call. */
  explain(...args) {
    return this.#runner.inspect(args, (call) => call.program.explain(call));
  }

  /** @param {unknown[]} args */
  profile(...args) {
    if (tracing.record) throw badArgument('`profile` cannot be a step of a pipeline; profile the pipeline');
    return this.#runner.profile(args);
  }

  /** @param {boolean} [flip] Whether the bottom row comes first. */
  getPixels(flip) {
    const { picture } = this.#runner;
    return this.asyncMode ? picture.pixelsLater(flip) : picture.pixels(flip);
  }

  /** @returns {import('../data/stored').Storable} */
  #storable() {
    const { declaredArgumentTypes, uniforms, contract, reach } = this.#runner;
    return {
      kernel: this,
      declaredArgumentTypes,
      uniforms,
      reach,
      usedConstants: () => usedConstants(this.constants, contract, reach.constants),
      mode: this.#mode,
    };
  }

  toJSON() {
    return toJSON(this.#storable());
  }

  toString() {
    return exportKernel(this.#storable());
  }

  destroy() {
    this.#runner.destroy();
    leaveHost(this);
  }

  [DISPOSE]() {
    this.destroy();
  }
}

module.exports = { Kernel, OPEN_CONTEXT, moveTo, runnerOf };
