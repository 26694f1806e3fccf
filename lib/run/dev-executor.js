'use strict';
// The executor of `mode: 'dev'`: the function itself in a loop, so that breakpoints and closures work.
// It runs everything on the calling thread, at the call. Its operands are the caller's values as they are.
const { isDeepStrictEqual } = require('node:util');
const { elementOf, isArray, overlap, spanOf } = require('../data/arrays');
const { Input } = require('../data/input');
const { Operand, readOperand } = require('../data/operands');
const { Slot } = require('../data/slot');
const { isPlainObject } = require('../data/kinds');
const { readSlot } = require('../data/texture');
const { failure } = require('../errors');
const { staysOnDevice } = require('./call');
const { runBlock } = require('./dev-blocks');
const { runCells } = require('./dev-cells');
const { plainOfStored, toPlain } = require('./dev-values');
const { finishChanges } = require('./ledger');
const { PLAIN_READING, pieceAt } = require('./plan');
const { now } = require('./queue');

/**
 * @typedef {import('../data/arrays').TypedArray} TypedArray
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Executor} Executor
 */

/** A value that a pipeline has copied, with the one that it came from. */
class Frozen extends Operand {
  /** @type {unknown} */
  original;

  forgetOrigin() {
    super.forgetOrigin();
    this.original = undefined;
  }
}

/** @type {Executor['read']} */
function read(value) {
  const array = value instanceof Input ? value.value : value;
  return new Operand(null, value, elementOf(array) ? /** @type {TypedArray} */ (array) : null);
}

/**
 * @param {any} value
 * @param {Map<unknown, unknown>} copies So that a cycle ends.
 * @returns {any}
 */
function copyOf(value, copies = new Map()) {
  if (typeof value !== 'object' || value === null) return value;
  const element = elementOf(value);
  if (element) return new element.Type(value);
  if (!isArray(value) && !isPlainObject(value)) return value;
  if (copies.has(value)) return copies.get(value);
  const copy = Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value));
  copies.set(value, copy);
  for (const [key, item] of Object.entries(value))
    Object.defineProperty(copy, key, {
      value: copyOf(item, copies),
      enumerable: true,
      writable: true,
      configurable: true,
    });
  return copy;
}

/** @type {Executor['freezer']} */
function freezer() {
  /** @type {Map<unknown, unknown>} The latest copy of each value. */
  const latest = new Map();
  return ({ value, origin }) => {
    finishChanges(origin);
    const plain = toPlain(value);
    // Textures and images have been copied just now, but the rows of an `Input` may be its own memory.
    const copy = isDeepStrictEqual(latest.get(value), plain)
      ? latest.get(value)
      : plain === value || origin
        ? copyOf(plain)
        : plain;
    latest.set(value, copy);
    return Object.assign(new Frozen(null, copy, origin), { original: value });
  };
}

/**
 * Runs `work`, and undoes what `Atomics` did to `arrays` if that fails.
 * @template T
 * @param {TypedArray[]} arrays
 * @param {() => T} work
 */
function allOrNothing(arrays, work) {
  const copies = arrays.map((array) => array.slice());
  try {
    return work();
  } catch (error) {
    // Other threads may have written to shared memory meanwhile.
    const isOwn = (/** @type {TypedArray} */ array) => typeof spanOf(array).buffer !== 'number';
    arrays.forEach((array, index) => isOwn(array) && array.length === copies[index].length && array.set(copies[index]));
    throw error;
  }
}

/** @param {Operand[]} operands Those of a call that uses `Atomics`. */
const wordArrays = (operands) =>
  operands.flatMap(({ origin }) => (origin && origin.BYTES_PER_ELEMENT >= 4 ? [origin] : []));

/**
 * @param {import('./call').Call<unknown>} call
 * @param {unknown[]} inputs
 * @param {TypedArray[]} changeable
 */
function runStep(call, inputs, changeable) {
  if (call.block) return [runBlock(call.block, inputs)];
  const run = () => allOrNothing(changeable, () => runCells(call, inputs));
  try {
    return run();
  } catch (error) {
    if (!call.program.devFunction?.recoversFrom(error)) throw error;
    return run();
  }
}

/**
 * @param {Piece} piece
 * @param {number} group
 * @returns {Piece}
 */
function kept(piece, group) {
  return piece.shape ? { ...piece, contents: Slot.copyOf(group, piece.contents) } : piece;
}

/** @type {Executor['runCall']} */
function runCall(call, target) {
  const { program, inputs } = call;
  for (const { origin } of inputs) finishChanges(origin);
  const changeable = program.reach.usesAtomics ? wordArrays(inputs) : [];
  const results = allOrNothing(target ? changeable : [], () => {
    const parts = runStep(
      call,
      inputs.map(({ value }) => toPlain(value)),
      changeable,
    );
    const [{ field, shape, contents }, ...others] = parts.flat();
    target?.check(others.length > 0 || field !== null ? null : shape ? contents.length : 1);
    return parts;
  });
  program.isBuilt = true;
  const deliver = (/** @type {Piece[]} */ pieces, /** @type {number} */ part) =>
    staysOnDevice(call, part) ? pieces.map((piece) => kept(piece, program.group)) : pieces;
  return { results: results.map(deliver), fallbackReason: null };
}

/**
 * An argument that a pipeline gives back.
 * @param {unknown} value
 * @param {import('../data/operands').Reading} reading
 * @returns {Piece}
 */
function pieceOfArgument(value, reading) {
  const operand = readOperand(value, 'an argument of the pipeline', reading, false);
  const { shape } = operand;
  if (shape === null) return { field: null, shape, contents: value };
  const contents =
    operand.value instanceof Slot ? readSlot(operand.value, shape) : new shape.element.Type(operand.value);
  operand.release();
  return { field: null, shape, contents };
}

/** @type {Executor['runPlan']} */
function runPlan({ given, steps, wanted, group, timeout }) {
  const deadline = timeout && performance.now() + timeout;
  const usingAtomics = steps.filter(({ program }) => program.reach.usesAtomics);
  const operandsOf = (/** @type {import('./plan').Step} */ { inputs }) =>
    inputs.flatMap(({ step, index }) => (step ? [] : given[index]));
  const changeable = [...new Set(usingAtomics.flatMap((step) => wordArrays(operandsOf(step))))];
  const spans = changeable.map(spanOf);
  // What a pipeline froze is read anew if the pipeline itself may change it.
  const values = given.map((operand) => {
    const { origin } = operand;
    const isLive = !(operand instanceof Frozen) || (origin && spans.some((span) => overlap(span, spanOf(origin))));
    if (isLive) finishChanges(origin);
    return isLive && operand instanceof Frozen ? operand.original : operand.value;
  });

  /** @type {Piece[][]} */
  const results = [];
  const inputOf = (/** @type {import('./plan').Source} */ source) => {
    if (!source.step) return toPlain(values[source.index]);
    const { shape, contents } = pieceAt(results, source);
    return shape ? plainOfStored({ values: contents, shape }) : contents;
  };
  const deliver = (/** @type {import('./plan').Wanted} */ { source, stays }) => {
    if (!source.step) {
      const piece = pieceOfArgument(values[source.index], steps[0]?.program.reading ?? PLAIN_READING);
      return [stays ? kept(piece, group) : piece];
    }
    const pieces = source.field === null ? results[source.index] : [{ ...pieceAt(results, source), field: null }];
    // The same result may be wanted twice.
    return pieces.map((piece) => (stays ? kept(piece, group) : { ...piece, contents: copyOf(piece.contents) }));
  };
  return allOrNothing(changeable, () => {
    for (const step of steps) {
      results.push(...runStep(step, step.inputs.map(inputOf), step.program.reach.usesAtomics ? changeable : []));
      step.program.isBuilt = true;
      if (deadline && performance.now() > deadline)
        throw failure('GPURS_TIMEOUT', `the kernel was stopped, as its \`timeout\` of ${timeout} ms had passed`);
    }
    return { results: wanted.map(deliver), fallbackReason: null };
  });
}

/** @type {Executor['startPlan']} */
function startPlan(plan) {
  // The work starts as soon as it is queued, so nothing needs to be copied.
  return { work: now(() => runPlan(plan)) };
}

/** @type {Executor} */
const devExecutor = { compiles: false, read, release() {}, freezer, runCall, runPlan, startPlan };

module.exports = { devExecutor };
