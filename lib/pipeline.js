'use strict';
// `gpu.createPipeline`.
const { DevPlan } = require('./dev-plan');
const { badArgument, describe } = require('./errors');
const { DISPOSE } = require('./members');
const { Plan } = require('./plan');
const { Queue } = require('./queue');
const { checkedSignal, checkedTimeout } = require('./settings');
const { shortcutOf } = require('./shortcut');
const { Trace } = require('./trace');
const { tracing } = require('./tracing');

class Pipeline {
  destroyed = false;
  executorKind = 'generic';
  /** @type {string | null} */
  fallbackReason = null;
  /** @type {string | null} */
  backend = null;
  queue = new Queue();
  #gpu;
  #orchestrate;
  /** @type {import('./slot').Slot | null} */
  #membership;
  /** @type {Trace | null} */
  #trace = null;

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {Function} orchestrate
   * @param {Record<string, any>} settings
   */
  constructor(gpu, orchestrate, { constants, threads, timeout, signal }) {
    this.#gpu = gpu;
    this.#orchestrate = orchestrate;
    this.#membership = gpu.members.add(this);
    this.threads = threads !== false;
    this.timeout = timeout;
    this.signal = signal;
    this.constants = { ...constants };
  }

  /** @returns {object | null} */
  get plan() {
    return this.#trace?.plan ?? null;
  }

  /** @param {object} constants The next call traces the function again. */
  setConstants(constants) {
    if (typeof constants !== 'object') throw badArgument(`the constants are ${describe(constants)}, not an object`);
    this.constants = { ...constants };
    this.#dropPlan();
    return this;
  }

  /** @param {AbortSignal | null} signal */
  setSignal(signal) {
    this.signal = signal;
    return this;
  }

  #dropPlan() {
    this.#trace?.plan.release();
    this.#trace = null;
  }

  /** @param {number} argumentCount */
  #traced(argumentCount) {
    if (this.#trace?.argumentCount === argumentCount) return this.#trace;
    this.#dropPlan();
    const gpu = this.#gpu;
    const plan = gpu.mode === 'dev' ? new DevPlan() : new Plan(gpu.members.group, true);
    try {
      return (this.#trace = new Trace(gpu, plan, this.#orchestrate, { ...this.constants }, argumentCount));
    } catch (error) {
      plan.release();
      throw error;
    }
  }

  /** @param {ArrayLike<unknown>} args */
  call(args) {
    if (tracing.record) throw badArgument('a pipeline cannot call another; call its function instead');
    return this.queue.add(() => {
      if (this.destroyed) throw badArgument('pipeline has been destroyed');
      const [signal, timeout] = [checkedSignal(this.signal), checkedTimeout(this.timeout)];
      const { plan, returned, pictures, assemble } = this.#traced(args.length);
      const wanted = [
        ...returned.map((reference) => ({ reference, stays: false })),
        ...Array.from(pictures.values(), (reference) => ({ reference, stays: true })),
      ];
      /** @type {Parameters<Plan['call']>[2]} */
      const deliver = (results, fallbackReason) => {
        [...pictures.keys()].forEach((kernel, index) => kernel.show(results[returned.length + index]));
        this.#noteExecutor(fallbackReason);
        return assemble(results);
      };
      return { ...plan.call(Array.from(args), wanted, deliver, { timeout, threads: this.threads }), signal };
    });
  }

  /**
   * The names are gpu.js's for its executors that work in the same way.
   * @param {string | null} fallbackReason
   */
  #noteExecutor(fallbackReason) {
    const { mode, device } = this.#gpu;
    const isOnCpu = (device.kind === 'cpu') === (fallbackReason === null);
    const fused = isOnCpu ? (this.threads ? 'fused-threaded' : 'fused-sync') : 'fused-encoder';
    if (fallbackReason && !this.fallbackReason)
      console.warn(`gpurs-node: a pipeline's step runs on the other engine, because ${fallbackReason}`);
    this.fallbackReason = fallbackReason;
    this.executorKind = mode === 'dev' || fallbackReason ? 'generic' : fused;
    this.backend = isOnCpu ? (mode === 'dev' || mode === 'webasm' ? mode : 'cpu') : 'gpu';
  }

  async destroy() {
    this.destroyed = true;
    this.#dropPlan();
    this.#membership?.release();
    this.#membership = null;
    await this.queue.drain('the pipeline');
  }

  [DISPOSE]() {
    this.destroy();
  }
}

/**
 * @param {import('./gpu').GPU} gpu
 * @param {unknown} orchestrate
 * @param {Record<string, any>} settings
 */
function createPipeline(gpu, orchestrate, settings) {
  if (typeof orchestrate !== 'function') throw badArgument('createPipeline requires an orchestration function');
  const pipeline = new Pipeline(gpu, orchestrate, settings);
  return shortcutOf('pipeline', pipeline, (...args) => pipeline.call(args));
}

module.exports = { Pipeline, createPipeline };
