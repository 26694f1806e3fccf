'use strict';
// Runs a pipeline's function once, with handles in place of values, and records its kernel calls.
const { types } = require('node:util');
const { isArray } = require('./arrays');
const { badArgument } = require('./errors');
const { Reference } = require('./plan');
const { tracing } = require('./tracing');

/** @typedef {Pick<import('./plan').Plan, 'record' | 'call' | 'release'> & { steps: unknown[] }} Recorder */

/** @type {WeakMap<object, { plan: Recorder, reference: Reference }>} */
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

/** @type {ProxyHandler<object>} */
const TRAPS = {
  get: (_, key) =>
    key === Symbol.toPrimitive || key === 'valueOf' || key === 'toString' ? refuseCoercion : refuseRead(),
  set: refuseRead,
  has: refuseRead,
  ownKeys: refuseRead,
  getOwnPropertyDescriptor: refuseRead,
};

class Trace {
  /** @type {Reference[]} */
  returned = [];
  /** @type {Map<import('./kernel').Kernel, Reference>} The last picture of each graphical kernel. */
  pictures = new Map();

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {Recorder} plan
   * @param {Function} orchestrate
   * @param {unknown} constants
   * @param {number} argumentCount
   */
  constructor(gpu, plan, orchestrate, constants, argumentCount) {
    this.plan = plan;
    this.argumentCount = argumentCount;
    if (types.isAsyncFunction(orchestrate) || types.isGeneratorFunction(orchestrate)) refuseAsync();
    const args = Array.from({ length: argumentCount }, (_, index) => this.#handle(new Reference('arguments', index)));
    const { random } = Math;
    Math.random = refuse(
      'Math.random() is not allowed during pipeline orchestration; orchestration must be deterministic',
    );
    tracing.record = (kernel, args) => this.#record(gpu, kernel, args);
    let result;
    try {
      result = orchestrate.apply({ constants }, args);
    } finally {
      Math.random = random;
      tracing.record = null;
    }
    /** @type {(results: unknown[]) => unknown} Gives what the function returned, from the values of `returned`. */
    this.assemble = result === undefined && this.pictures.size > 0 ? () => undefined : this.#template(result, 0);
  }

  /** @param {Reference} reference */
  #handle(reference) {
    const handle = new Proxy(Object.freeze({}), TRAPS);
    handles.set(handle, { plan: this.plan, reference });
    return handle;
  }

  /** @param {any} value */
  #referenceOf(value) {
    const known = handles.get(value);
    if (known && known.plan !== this.plan)
      throw badArgument('this handle belongs to a different trace; handles do not survive re-trace or cross pipelines');
    return known?.reference;
  }

  /**
   * @param {import('./gpu').GPU} gpu
   * @param {import('./kernel').Kernel} kernel
   * @param {unknown[]} args
   */
  #record(gpu, kernel, args) {
    if (kernel.gpu !== gpu) throw badArgument('pipelines can only call kernels created by the same GPU instance');
    if (!kernel.output) throw badArgument('kernels called inside a pipeline must have a fixed output size');
    const results = this.plan.record(
      kernel,
      args.map((arg) => this.#referenceOf(arg) ?? arg),
    );
    if (kernel.graphical) this.pictures.set(kernel, results[0]);
    return kernel.collect(results.map((result) => this.#handle(result)));
  }

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {(results: unknown[]) => unknown}
   */
  #template(value, depth) {
    const reference = this.#referenceOf(value);
    if (reference) {
      const index = this.returned.push(reference) - 1;
      return (results) => results[index];
    }
    if (types.isPromise(value)) refuseAsync();
    if (typeof value !== 'object' || value === null || depth > 8) return refuseShape();
    const isPlain = !isArray(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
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
