'use strict';
// Runs a pipeline's function once, with handles in place of values, and records its kernel calls.
const { types } = require('node:util');
const { collectParts } = require('../data/results');
const { isPlainObject } = require('../data/kinds');
const { badArgument } = require('../errors');
const { Source } = require('../run/plan');
const { runnerOf } = require('./kernel');
const { tracing } = require('./tracing');

/** @typedef {import('../run/recording').Argument} Argument */

/** @type {WeakMap<object, { trace: Trace, meaning: Source | Argument }>} */
const handles = new WeakMap();

/** @param {string} message */
const refuse = (message) => () => {
  throw badArgument(message);
};
const refuseRead = refuse('pipeline intermediate results cannot be read during orchestration');
const refuseCoercion = refuse(
  'pipeline intermediate results cannot be used in arithmetic or conditions during orchestration',
);
const refuseAsync = refuse(
  'the orchestration function must be synchronous; async functions and generators cannot be traced',
);
const refuseShape = refuse('a pipeline must return a handle, or an Array or plain object of handles');

/** @param {string | symbol} key */
const isCoercion = (key) => key === Symbol.toPrimitive || key === 'valueOf' || key === 'toString';

/** @type {ProxyHandler<object>} */
const TRAPS = {
  get: (_, key) => (isCoercion(key) ? refuseCoercion : refuseRead()),
  set: refuseRead,
  has: refuseRead,
  ownKeys: refuseRead,
  getOwnPropertyDescriptor: refuseRead,
  // A field's handle may have been taken for a method, as in `result.toArray()`.
  apply: refuseRead,
};

class Trace {
  /** @type {Source[]} */
  returned = [];
  /** @type {Map<import('../run/runner').Runner, Source>} The last picture of each graphical kernel. */
  pictures = new Map();

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {import('../run/recording').Recording} recording
   * @param {Function} orchestrate
   * @param {unknown} constants
   * @param {ArrayLike<unknown>} given The arguments of the call that it is traced for.
   */
  constructor(gpu, recording, orchestrate, constants, given) {
    this.recording = recording;
    this.argumentCount = given.length;
    if (types.isAsyncFunction(orchestrate) || types.isGeneratorFunction(orchestrate)) refuseAsync();
    const args = Array.from(given, (value, position) => this.#handle(recording.argument(value, position)));
    const { random } = Math;
    Math.random = refuse(
      'Math.random() is not allowed during pipeline orchestration; orchestration must be deterministic',
    );
    tracing.record = (kernel, args) => this.#record(gpu, kernel, args);
    tracing.recordBlock = (owner, block, args) => {
      if (owner !== gpu) throw badArgument('pipelines can only call the building blocks of their own GPU instance');
      return this.#handle(this.#addStep(block, args)[0]);
    };
    let result;
    try {
      result = orchestrate.apply({ constants }, args);
    } finally {
      Math.random = random;
      tracing.record = tracing.recordBlock = null;
    }
    /** @type {(results: unknown[]) => unknown} Gives what the function returned, from the values of `returned`. */
    this.assemble = result === undefined && this.pictures.size > 0 ? () => undefined : this.#template(result, 0);
    recording.end();
  }

  /**
   * Nothing has been compiled yet. So where a step may return an object, any name counts as one of
   * its fields, and the run finds out whether it is.
   * @param {Source | Argument} meaning
   * @returns {object}
   */
  #handle(meaning) {
    const isField = meaning instanceof Source && meaning.field !== null;
    const program = meaning instanceof Source && !isField ? meaning.step?.program : undefined;
    const mayHaveFields = program && (program.reach.makesObjects || program.devFunction);
    /** @type {ProxyHandler<object>['get']} */
    const get = (target, key) => {
      const isName = typeof key === 'string' && !isCoercion(key) && String(Number(key)) !== key;
      return mayHaveFields && isName
        ? this.#handle(/** @type {Source} */ (meaning).withField(key))
        : TRAPS.get?.(target, key, null);
    };
    const handle = new Proxy(isField ? () => {} : Object.freeze({}), { ...TRAPS, get });
    handles.set(handle, { trace: this, meaning });
    return handle;
  }

  /** @param {any} value */
  #meaningOf(value) {
    const known = handles.get(value);
    if (known && known.trace !== this)
      throw badArgument('this handle belongs to a different trace; handles do not survive re-trace or cross pipelines');
    return known?.meaning;
  }

  /**
   * @param {import('../run/runner').Runner | import('../run/blocks').Block} runner
   * @param {unknown[]} args
   */
  #addStep(runner, args) {
    const known = args.map((arg) => this.#meaningOf(arg) ?? arg);
    return this.recording.record(runner, known, (value) => this.#meaningOf(value));
  }

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {import('./kernel').Kernel} kernel
   * @param {unknown[]} args
   */
  #record(gpu, kernel, args) {
    if (kernel.gpu !== gpu) throw badArgument('pipelines can only call kernels created by the same GPU instance');
    if (!kernel.output) throw badArgument('kernels called inside a pipeline must have a fixed output size');
    const runner = runnerOf(kernel);
    const results = this.#addStep(runner, args);
    if (kernel.graphical) this.pictures.set(runner, results[0]);
    return collectParts(
      results.map((result) => this.#handle(result)),
      results[0].step?.form.properties ?? null,
    );
  }

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {(results: unknown[]) => unknown}
   */
  #template(value, depth) {
    const meaning = this.#meaningOf(value);
    if (meaning) {
      const index = this.returned.push(this.recording.sourceOf(meaning)) - 1;
      return (results) => results[index];
    }
    if (types.isPromise(value)) refuseAsync();
    if (typeof value !== 'object' || value === null || depth > 8) return refuseShape();
    const isPlain = isPlainObject(value);
    if (!isPlain && !Array.isArray(value)) refuseShape();
    const parts = Object.entries(value).map(
      ([key, part]) => /** @type {const} */ ([key, this.#template(part, depth + 1)]),
    );
    if (parts.length === 0 && isPlain) refuseShape();
    return (results) =>
      isPlain
        ? Object.fromEntries(parts.map(([key, part]) => [key, part(results)]))
        : parts.map(([, part]) => part(results));
  }
}

module.exports = { Trace };
