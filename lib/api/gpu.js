'use strict';
const addon = require('../addon');
const { listOf, textOf, toNativeFunction, toSubKernels } = require('../data/sources');
const { Texture } = require('../data/texture');
const { upload } = require('../data/upload');
const { ASYNC_DISPOSE, DISPOSE } = require('../dispose');
const { badArgument, inThisRealm } = require('../errors');
const { finishChanges } = require('../run/ledger');
const { Blocks } = require('./blocks');
const { Canvas } = require('./canvas');
const { combineKernels } = require('./combine');
const { Host } = require('./host');
const { Kernel, runnerOf } = require('./kernel');
const { contextFor } = require('./modes');
const { Pipeline, createPipeline, queueOf } = require('./pipeline');
const { shortcutOf } = require('./shortcut');
const { checkedSettings } = require('./spelling');

const SETTINGS = ['mode', 'device', 'context', 'canvas', 'fallback', 'functions', 'nativeFunctions'];

class GPU {
  static devices() {
    return Array.from(
      inThisRealm(() => addon.Device.list()),
      ({ kind, name, id }) => ({ kind, name, ...(id && { id }) }),
    );
  }

  #host;
  #blocks;
  /** @type {unknown} One that the user gave. */
  #canvas = null;
  /** @type {any[]} */
  functions = [];
  /** @type {any[]} */
  nativeFunctions = [];
  /** @type {string | null} */
  injectedNative = null;
  /** @type {typeof Kernel | null} */
  Kernel = null;

  /** @param {Record<string, any> | null} [settings] */
  constructor(settings) {
    const { mode, device, context, canvas, fallback, functions, nativeFunctions } = checkedSettings(settings, SETTINGS);
    this.mode = mode || 'gpu';
    this.canvas = canvas ?? null;
    this.context = context ?? null;
    this.fallback = fallback ?? true;
    this.#host = new Host(this, contextFor(this.mode, { device, context }));
    this.#blocks = new Blocks(this, this.#host);
    this.chooseKernel();
    this.setFunctions(functions).setNativeFunctions(nativeFunctions);
  }

  get device() {
    return this.#host.device.info;
  }

  /** Those that the program still holds. */
  get kernels() {
    return this.#host.list(Kernel);
  }

  get pipelines() {
    return this.#host.list(Pipeline);
  }

  get canvas() {
    return this.#canvas ?? this.kernels[0]?.canvas ?? null;
  }

  set canvas(canvas) {
    this.#canvas = canvas;
  }

  chooseKernel() {
    return (this.Kernel ??= Kernel);
  }

  /**
   * @param {unknown} source
   * @param {Record<string, any> | null} [settings]
   */
  createKernel(source, settings) {
    if (source === undefined) throw badArgument('Missing source parameter');
    const own = Object.entries(checkedSettings(settings)).filter(([, value]) => value != null);
    const Class = this.chooseKernel();
    if (typeof source !== 'object' && this.mode !== 'dev') textOf(source, 'source parameter');
    const kernel = new Class(source, {
      gpu: this,
      context: this.context,
      // Each kernel has a picture of its own, unless the user gave a canvas to share.
      canvas: this.#canvas instanceof Canvas ? null : this.#canvas,
      functions: this.functions,
      nativeFunctions: this.nativeFunctions,
      injectedNative: this.injectedNative,
      ...Object.fromEntries(own),
    });
    if (!(kernel.canvas instanceof Canvas)) this.#canvas ??= kernel.canvas;
    this.context ??= kernel.context;
    this.#host.add(kernel);
    return shortcutOf('kernel', kernel, (...args) =>
      kernel.asyncMode && runnerOf(kernel).intermediates === null ? kernel.exec(...args) : kernel.run(...args),
    );
  }

  /**
   * @param {unknown} orchestrate
   * @param {Record<string, any> | null} [settings]
   */
  createPipeline(orchestrate, settings) {
    return createPipeline(this, this.#host, orchestrate, settings);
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
   * @param {unknown} data
   * @param {unknown} [shape]
   */
  upload(data, shape) {
    const { group, device, context } = this.#host;
    const contents = upload(data, shape, { group, device: device.native, beforeCopy: finishChanges });
    return new Texture(contents, { kernel: null, context });
  }

  /**
   * @param {unknown} values
   * @param {unknown} [settings]
   */
  scan(values, settings) {
    const { exclusive, pipeline } = checkedSettings(settings, ['exclusive', 'pipeline']);
    return this.#blocks.call(exclusive ? 'exclusiveScan' : 'scan', [values], { pipeline });
  }

  /**
   * @param {unknown} values
   * @param {unknown} [settings]
   */
  sort(values, settings) {
    return this.#blocks.call('sort', [values], checkedSettings(settings, ['pipeline']));
  }

  /**
   * @param {unknown} values
   * @param {unknown} [settings]
   */
  argsort(values, settings) {
    return this.#blocks.call('argsort', [values], checkedSettings(settings, ['pipeline']));
  }

  /**
   * @param {unknown} values
   * @param {unknown} mask
   * @param {unknown} [settings]
   */
  filter(values, mask, settings) {
    return this.#blocks.call('filter', [values, mask], checkedSettings(settings, ['pipeline']));
  }

  /**
   * @param {unknown} values
   * @param {unknown} k
   * @param {unknown} [settings]
   */
  topK(values, k, settings) {
    return this.#blocks.call('topK', [values, k], checkedSettings(settings, ['pipeline']));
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

  #queues() {
    return [...this.#host.list(Kernel).map((kernel) => runnerOf(kernel).queue), ...this.pipelines.map(queueOf)];
  }

  memoryUsage() {
    return {
      kernels: this.kernels.length,
      ...this.#host.memoryUsage(),
      pooledBytes: this.#host.device.native.pooledBytes(),
      pendingCalls: this.#queues().reduce((count, queue) => count + queue.length, 0),
    };
  }

  /** As in gpu.js, results stay readable until the calling code yields. */
  async destroy() {
    const { kernels } = this;
    const drained = this.#host.list(Kernel).map((kernel) => runnerOf(kernel).queue.drain('the GPU'));
    await Promise.all([...this.pipelines.map((pipeline) => pipeline.destroy()), ...drained]);
    for (const kernel of kernels) kernel.destroy();
  }

  [DISPOSE]() {
    for (const member of [...this.pipelines, ...this.kernels]) member.destroy();
  }

  [ASYNC_DISPOSE]() {
    return this.destroy();
  }
}

module.exports = { GPU };
