'use strict';
// `gpu.scan`, `sort`, `argsort`, `filter` and `topK`. A call is a plan of one step, or a step of the pipeline being traced.
const { shapeResult } = require('../data/results');
const { Texture } = require('../data/texture');
const { warnOnce } = require('../errors');
const { Block } = require('../run/blocks');
const { planOf } = require('../run/plan');
const { executorFor } = require('../run/runner');
const { modeOf } = require('./modes');
const { tracing } = require('./tracing');

/** The building blocks of one `GPU`. */
class Blocks {
  /** @type {Map<string, Block>} */
  #made = new Map();
  #gpu;
  #host;

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {import('./host').Host} host
   */
  constructor(gpu, host) {
    this.#gpu = gpu;
    this.#host = host;
  }

  /**
   * @param {import('../run/blocks').BlockName} name
   * @param {unknown[]} args
   * @param {{ pipeline?: unknown }} settings
   */
  call(name, args, { pipeline }) {
    const [{ contract }, mayFallBack] = [modeOf(this.#gpu.mode), this.#gpu.fallback !== false];
    const key = `${name} ${mayFallBack}`;
    const block = this.#made.get(key) ?? new Block(name, contract, this.#host, mayFallBack);
    this.#made.set(key, block);
    if (tracing.recordBlock) return tracing.recordBlock(this.#gpu, block, args);

    const executor = executorFor(contract);
    const call = block.describe(args, executor, Boolean(pipeline));
    try {
      const { results, fallbackReason } = executor.runPlan(planOf(call));
      if (fallbackReason) warnOnce(`a building block runs on the other engine, because ${fallbackReason}`);
      const maker = { kernel: null, context: this.#host.context };
      return shapeResult(results[0], call.form, (contents) => new Texture(contents, maker));
    } finally {
      call.inputs.forEach((input) => input.release());
    }
  }
}

module.exports = { Blocks };
