'use strict';
const { Device } = require('./addon');
const { Canvas } = require('./canvas');
const { combineKernels } = require('./combine');
const { badArgument, describe, inThisRealm } = require('./errors');
const { listOf, textOf, toNativeFunction, toSubKernels } = require('./functions');
const { HeadlessGLKernel } = require('./gl-kernels');
const { Kernel } = require('./kernel');
const { ASYNC_DISPOSE, DISPOSE, Members } = require('./members');
const { modeOf, openDevice } = require('./modes');
const { Pipeline, createPipeline } = require('./pipeline');
const { shortcutOf } = require('./shortcut');

let validate = true;

/** @param {unknown} settings */
function checkedSettings(settings) {
  if (settings != null && typeof settings !== 'object')
    throw badArgument(`the settings are ${describe(settings)}, not an object`);
  return /** @type {Record<string, any>} */ (settings ?? {});
}

class GPU {
  static isKernelMapSupported = true;
  static isSinglePrecisionSupported = true;
  static isFloatOutputSupported = true;
  static isWebAssemblySupported = true;
  static isWebGLSupported = false;
  static isWebGL2Supported = false;
  static isWebGPUSupported = false;
  static isCanvasSupported = false;
  static isOffscreenCanvasSupported = false;
  static isGPUHTMLImageArraySupported = false;

  static get isGPUSupported() {
    return HeadlessGLKernel.isSupported;
  }

  static get isHeadlessGLSupported() {
    return HeadlessGLKernel.isSupported;
  }

  static async isWebGPUAvailable() {
    return false;
  }

  static enableValidation() {
    validate = true;
  }

  /** Kept for gpu.js programs. The checks that keep results right and memory safe always run. */
  static disableValidation() {
    validate = false;
  }

  static devices() {
    return Array.from(
      inThisRealm(() => Device.list()),
      ({ kind, name }) => ({ kind, name }),
    );
  }

  members = new Members();
  /** @type {unknown} One that the user gave. */
  #canvas = null;
  /** @type {Kernel[]} */
  #pushed = [];
  /** @type {any[]} */
  functions = [];
  /** @type {any[]} */
  nativeFunctions = [];
  /** @type {string | null} */
  injectedNative = null;
  /** @type {typeof import('./kernel').Kernel | null} */
  Kernel = null;

  /** @param {Record<string, any> | null} [settings] */
  constructor(settings) {
    const { mode, device, context, canvas, fallback, functions, nativeFunctions } = checkedSettings(settings);
    this.mode = mode || 'gpu';
    this.canvas = canvas ?? null;
    this.context = context ?? null;
    this.fallback = fallback ?? true;
    this.chooseKernel();
    this.deviceContext = openDevice(this.mode, { device, context });
    this.setFunctions(functions).setNativeFunctions(nativeFunctions);
  }

  get device() {
    return this.deviceContext.device;
  }

  /** Those that the program still holds. What is pushed onto the list stays, and is destroyed with the rest. */
  get kernels() {
    const push = (/** @type {Kernel[]} */ ...added) => this.#pushed.push(...added);
    return Object.defineProperty([...this.members.list(Kernel), ...this.#pushed], 'push', { value: push });
  }

  /** gpu.js programs empty the list so that kernels can be collected. */
  set kernels(list) {
    this.#pushed = this.#pushed.filter((kernel) => list.includes(kernel));
  }

  get pipelines() {
    return this.members.list(Pipeline);
  }

  get canvas() {
    return this.#canvas ?? this.kernels[0]?.canvas ?? null;
  }

  set canvas(canvas) {
    this.#canvas = canvas;
  }

  chooseKernel() {
    return (this.Kernel ??= modeOf(this.mode).Kernel);
  }

  /**
   * @param {unknown} source
   * @param {Record<string, any> | null} [settings]
   */
  createKernel(source, settings) {
    if (source === undefined) throw badArgument('Missing source parameter');
    const own = Object.entries(checkedSettings(settings)).filter(([, value]) => value != null);
    const Class = this.chooseKernel();
    const kernel = new Class(
      typeof source === 'object' || this.mode === 'dev' ? source : textOf(source, 'source parameter'),
      {
        gpu: this,
        validate,
        context: this.context,
        // Each kernel has a picture of its own, unless the user gave a canvas to share.
        canvas: this.#canvas instanceof Canvas ? null : this.#canvas,
        fallback: this.fallback,
        functions: this.functions,
        nativeFunctions: this.nativeFunctions,
        injectedNative: this.injectedNative,
        ...(this.mode === 'async' && { asyncMode: true }),
        ...Object.fromEntries(own),
      },
    );
    if (!(kernel.canvas instanceof Canvas)) this.#canvas ??= kernel.canvas;
    this.context ??= kernel.context;
    kernel.membership = this.members.add(kernel);
    return shortcutOf('kernel', kernel, (...args) => (kernel.asyncMode ? kernel.exec(...args) : kernel.run(...args)));
  }

  /**
   * @param {unknown} orchestrate
   * @param {Record<string, any> | null} [settings]
   */
  createPipeline(orchestrate, settings) {
    return createPipeline(this, orchestrate, checkedSettings(settings));
  }

  /**
   * @param {unknown} subKernels
   * @param {unknown} source
   * @param {Record<string, any> | null} [settings]
   */
  createKernelMap(subKernels, source, settings) {
    return this.createKernel(source, { ...checkedSettings(settings), subKernels: toSubKernels(subKernels) });
  }

  /** @param {any[]} args The kernels, then the function that calls them. */
  combineKernels(...args) {
    return combineKernels(args.slice(0, -1), args.at(-1));
  }

  /**
   * @param {unknown} source
   * @param {object} [settings]
   */
  addFunction(source, settings) {
    if (typeof source !== 'object' || source === null) textOf(source, 'an added function');
    this.functions.push({ source, settings });
    return this;
  }

  /** @param {unknown} functions */
  setFunctions(functions) {
    this.functions = [...listOf(functions, 'functions')];
    return this;
  }

  /**
   * @param {string} name
   * @param {unknown} source
   * @param {object} [settings]
   */
  addNativeFunction(name, source, settings) {
    this.nativeFunctions.push(toNativeFunction(name, source, settings));
    return this;
  }

  /** @param {unknown} functions */
  setNativeFunctions(functions) {
    this.nativeFunctions = listOf(functions, 'nativeFunctions').map((native) =>
      toNativeFunction(native?.name, native?.source, native),
    );
    return this;
  }

  /** @param {unknown} source */
  injectNative(source) {
    this.injectedNative = textOf(source, 'the injected code');
    return this;
  }

  memoryUsage() {
    const { kernels, pipelines } = this;
    return {
      kernels: kernels.length,
      ...this.members.usage(),
      pooledBytes: this.deviceContext.native.pooledBytes(),
      pendingCalls: [...kernels, ...pipelines].reduce((count, { queue }) => count + (queue?.length ?? 0), 0),
    };
  }

  /** As in gpu.js, results stay readable until the calling code yields. */
  async destroy() {
    const { kernels, pipelines = [] } = this;
    await Promise.all([
      ...pipelines.map((pipeline) => pipeline.destroy()),
      ...kernels.map(({ queue }) => queue?.drain('the GPU')),
    ]);
    for (const kernel of kernels) /** @type {any} */ (kernel).destroy(true);
    this.kernels = [];
  }

  [DISPOSE]() {
    for (const member of [...this.pipelines, ...this.kernels]) member.destroy();
  }

  [ASYNC_DISPOSE]() {
    return this.destroy();
  }
}

module.exports = { GPU };
