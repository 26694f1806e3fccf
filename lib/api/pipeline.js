'use strict';
// `gpu.createPipeline`.
const { shapeResult } = require('../data/results');
const { Texture } = require('../data/texture');
const { DISPOSE } = require('../dispose');
const { badArgument, describe } = require('../errors');
const { Queue, delivering } = require('../run/queue');
const { Recording } = require('../run/recording');
const { executorFor } = require('../run/runner');
const { checkedSignal, checkedTimeout } = require('../run/settings');
const { profiled } = require('../run/stopwatch');
const { leaveHost } = require('./host');
const { modeOf } = require('./modes');
const { shortcutOf } = require('./shortcut');
const { checkedSettings } = require('./spelling');
const { Trace } = require('./trace');
const { tracing } = require('./tracing');

const SETTINGS = ['constants', 'threads', 'timeout', 'signal', 'pipeline', 'flat'];

/** @type {(pipeline: Pipeline) => Queue} */
let queueOf;

class Pipeline {
  destroyed = false;
  executorKind = 'generic';
  /** @type {string | null} */
  fallbackReason = null;
  /** @type {string | null} */
  backend = null;
  /** @type {object | null} As in gpu.js, it is there once the function has been traced. */
  plan = null;

  #queue = new Queue();
  /** @type {Trace | null} */
  #trace = null;
  #gpu;
  #host;
  #executor;
  #orchestrate;
  #keepsResults;
  #isFlat;

  static {
    queueOf = (pipeline) => pipeline.#queue;
  }

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {import('./host').Host} host
   * @param {Function} orchestrate
   * @param {Record<string, any>} settings
   */
  constructor(gpu, host, orchestrate, { constants, threads, timeout, signal, pipeline, flat }) {
    this.#gpu = gpu;
    this.#host = host;
    this.#executor = executorFor(modeOf(gpu.mode).contract);
    this.#orchestrate = orchestrate;
    this.#keepsResults = Boolean(pipeline);
    this.#isFlat = Boolean(flat);
    this.threads = threads !== false;
    this.timeout = timeout;
    this.signal = signal;
    this.constants = { ...constants };
    host.add(this);
  }

  /** @param {object} constants The next call traces the function again. */
  setConstants(constants) {
    if (typeof constants !== 'object') throw badArgument(`the constants are ${describe(constants)}, not an object`);
    this.constants = { ...constants };
    this.#dropTrace();
    return this;
  }

  /** @param {AbortSignal | null} signal */
  setSignal(signal) {
    this.signal = signal;
    return this;
  }

  #dropTrace() {
    this.#trace?.recording.release();
    this.#trace = this.plan = null;
  }

  /** @param {ArrayLike<unknown>} args */
  #traced(args) {
    if (this.destroyed) throw badArgument('pipeline has been destroyed');
    if (this.#trace?.argumentCount === args.length && !this.#trace.recording.isStale(args)) return this.#trace;
    const recording = new Recording(this.#executor, this.#host.group, this.#trace?.recording);
    this.#dropTrace();
    try {
      this.#trace = new Trace(this.#gpu, recording, this.#orchestrate, { ...this.constants }, args);
    } catch (error) {
      recording.release();
      throw error;
    }
    this.plan = Object.freeze({});
    return this.#trace;
  }

  /**
   * @template T
   * @param {Trace} trace
   * @param {ArrayLike<unknown>} args
   * @param {(plan: import('../run/plan').Plan) => T} use
   */
  #withPlan({ recording, returned, pictures }, args, use) {
    const wanted = [
      ...returned.map((source) => ({ source, stays: this.#keepsResults })),
      ...Array.from(pictures.values(), (source) => ({ source, stays: true })),
    ];
    return recording.withPlan(args, { wanted, timeout: checkedTimeout(this.timeout), threads: this.threads }, use);
  }

  /**
   * @param {Trace} trace
   * @param {import('../run/call').Outcome} outcome
   */
  #deliver({ returned, pictures, assemble }, { results, fallbackReason }) {
    this.#noteExecutor(fallbackReason);
    [...pictures.keys()].forEach((runner, index) => {
      const [{ contents, shape }] = results[returned.length + index];
      if (shape) runner.picture.show(contents, shape);
      contents.release();
    });
    const maker = { kernel: null, context: this.#host.context };
    const values = returned.map(({ step }, index) => {
      const shaping = { isFlat: this.#isFlat || Boolean(step?.form.isFlat), answersToArray: false };
      return shapeResult(results[index], shaping, (contents) => new Texture(contents, maker));
    });
    return assemble(values);
  }

  /** @param {ArrayLike<unknown>} args */
  call(args) {
    refuseIfTracing();
    return this.#queue.add(() => {
      const [signal, trace] = [checkedSignal(this.signal), this.#traced(args)];
      const task = this.#withPlan(trace, args, this.#executor.startPlan);
      return { ...delivering(task, (outcome) => this.#deliver(trace, outcome)), signal };
    });
  }

  /** @param {unknown[]} args */
  run(...args) {
    refuseIfTracing();
    this.#queue.flush();
    return this.#runNow(args);
  }

  /** @param {unknown[]} args */
  profile(...args) {
    refuseIfTracing();
    this.#queue.flush();
    return profiled((stopwatch) => this.#runNow(args, stopwatch));
  }

  /**
   * @param {unknown[]} args
   * @param {import('../run/stopwatch').Stopwatch} [stopwatch]
   */
  #runNow(args, stopwatch) {
    const trace = this.#traced(args);
    stopwatch?.lap('compiling');
    // A kernel's earlier call must not replace the picture that this one draws.
    for (const runner of trace.pictures.keys()) runner.queue.flush();
    const outcome = this.#withPlan(trace, args, (plan) => {
      stopwatch?.lap('copying');
      return this.#executor.runPlan(plan);
    });
    stopwatch?.lap('running');
    return this.#deliver(trace, outcome);
  }

  /** What runs together depends on sizes and on numbers that steps compute, so only a call can show it. */
  explain() {
    if (this.#gpu.mode === 'dev') throw badArgument('in `dev` mode the steps run one by one, as JavaScript');
    const groups = this.#trace?.recording.lastGroups();
    if (!groups) throw badArgument('the pipeline has no call to explain; call it first, and wait for its result');
    return { groups };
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
    this.#dropTrace();
    leaveHost(this);
    await this.#queue.drain('the pipeline');
  }

  [DISPOSE]() {
    this.destroy();
  }
}

function refuseIfTracing() {
  if (tracing.record) throw badArgument('a pipeline cannot call another; call its function instead');
}

/**
 * @param {import('./gpu').GPU} gpu
 * @param {import('./host').Host} host
 * @param {unknown} orchestrate
 * @param {unknown} settings
 */
function createPipeline(gpu, host, orchestrate, settings) {
  if (typeof orchestrate !== 'function') throw badArgument('createPipeline requires an orchestration function');
  const pipeline = new Pipeline(gpu, host, orchestrate, checkedSettings(settings, SETTINGS));
  return shortcutOf('pipeline', pipeline, (...args) => pipeline.call(args));
}

module.exports = { Pipeline, createPipeline, queueOf };
