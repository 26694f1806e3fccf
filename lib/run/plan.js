'use strict';
// A plan: calls that run as one piece of work, and pass their results on where they lie. An async
// call is a plan of one step, and a pipeline records a longer one.
const { ELEMENTS } = require('../data/arrays');
const { badArgument } = require('../errors');
const { partCount, staysOnDevice } = require('./call');
const { finishChanges } = require('./ledger');

/**
 * @typedef {import('../data/operands').Operand} Operand
 * @typedef {import('./call').Call<Source>} Step
 * @typedef {{ source: Source, stays: boolean }} Wanted What `stays` on its device comes in a slot.
 *
 * @typedef {object} Plan
 * @property {Operand[]} given
 * @property {Step[]} steps
 * @property {Wanted[]} wanted
 * @property {number} group
 * @property {number} timeout For all the steps together, or 0.
 * @property {boolean} threads
 * @property {import('../data/slot').Slot} [memo] What the addon keeps between the runs of a pipeline.
 */

/** @type {import('../data/operands').Reading} For an argument that a pipeline only gives back. */
const PLAIN_READING = {
  float: ELEMENTS.Float32Array,
  readsDoubles: true,
  withoutDoubles: null,
  warnsOfDoubles: false,
  beforeCopy: finishChanges,
};

/** Where a step's input, or a plan's result, comes from. */
class Source {
  /**
   * @param {number} index Among what the plan is given, or with a `step` among the results of all steps.
   * @param {Step | null} step
   * @param {number} part 0 for that step's own result, then those of its sub-kernels.
   * @param {string | null} field One field of a result that is an object.
   */
  constructor(index, step = null, part = 0, field = null) {
    this.index = index;
    this.step = step;
    this.part = part;
    this.field = field;
  }

  /** @param {string} field */
  withField(field) {
    return new Source(this.index, this.step, this.part, field);
  }
}

/**
 * @param {Step} step
 * @param {number} first How many results the steps before it have.
 */
function resultsOf(step, first) {
  return Array.from({ length: partCount(step) }, (_, part) => new Source(first + part, step, part));
}

/**
 * @param {import('./call').Call} call
 * @returns {Plan}
 */
function planOf(call) {
  const step = { ...call, inputs: call.inputs.map((_, index) => new Source(index)) };
  const wanted = resultsOf(step, 0).map((source) => ({ source, stays: staysOnDevice(step, source.part) }));
  return { given: call.inputs, steps: [step], wanted, group: call.program.group, timeout: 0, threads: true };
}

/**
 * The one piece that `source` names. src/runtime/run.rs has the same messages.
 * @template {{ field: string | null }} T
 * @param {T[][]} results
 * @param {Source} source
 */
function pieceAt(results, { index, field }) {
  const piece = results[index].find((piece) => piece.field === field);
  if (piece) return piece;
  throw badArgument(
    field === null
      ? "a step's result is an object, which a kernel cannot take; pass one of its fields"
      : `\`${field}\` cannot be read from a step's result, which has no such field`,
  );
}

module.exports = { PLAIN_READING, Source, pieceAt, planOf, resultsOf };
