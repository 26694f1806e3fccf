'use strict';
// The fastest transport: a small call whose description is that of the call before it.
//
// Describing a call takes several times as long as a kernel of 64 cells runs. But in a loop only
// the contents of the arguments change. So a repeat copies those to memory that the addon owns, and
// has it run the same program again. Whatever else has changed, it declines, and the call goes the usual way.
const { isMainThread } = require('node:worker_threads');
const addon = require('../addon');
const { ELEMENTS, elementNamed, product } = require('../data/arrays');
const { NUMBERS } = require('../data/shapes');
const { fromAddon, inThisRealm } = require('../errors');
const { shapeOfResult } = require('./call');
const { hasLedgers } = require('./ledger');
const { FIXED_PARAMS, signatureOf, writeFixedParams } = require('./words');

/**
 * @typedef {import('../data/arrays').TypedArray} TypedArray
 */

/** src/napi/repeat.rs says what is in it. */
const area = addon.repeatArea() ?? new ArrayBuffer(0);
const words = new Float64Array(area);
const repeat = addon.createRepeater();

// These tell the truth, and run no user code, even for an array whose properties have been redefined.
const getterOf = (/** @type {string | symbol} */ name) =>
  /** @type {(this: unknown) => any} */ (
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), name)?.get
  );
const [typeNameOf, lengthOf] = [getterOf(Symbol.toStringTag), getterOf('length')];

/** @param {import('../data/operands').Operand} operand */
function isRepeatable({ shape, value, origin }) {
  if (shape === null) return typeof value === 'number' || typeof value === 'boolean';
  return origin === value && shape.cells === NUMBERS && shape.extents.length === 1 && shape.extents[0] > 0;
}

/** What one input must be. */
class Expected {
  /**
   * @param {string} type The name of a typed array, or without a view what `typeof` gives.
   * @param {TypedArray | null} view Where the array's copy goes.
   */
  constructor(type, view) {
    this.type = type;
    this.view = view;
    this.length = view?.length ?? 0;
  }
}

class Repeat {
  /**
   * @param {import('./call').Call} call
   * @param {Expected[]} inputs
   * @param {import('../data/shapes').Shape | null} shape The result's.
   * @param {TypedArray} result Where the addon leaves it, until the next repeat of any kernel.
   */
  constructor({ program, output, form }, inputs, shape, result) {
    this.program = program;
    this.id = program.id;
    this.output = output;
    this.form = form;
    this.inputs = inputs;
    this.shape = shape;
    this.result = result;
  }

  /**
   * Null unless the call has only numbers and small typed arrays, and gives one small result.
   * @param {import('./call').Call} call It has just run, and has not been released.
   */
  static of(call) {
    const { program, output, inputs, timeout, form } = call;
    const [only, ...others] = program.layout?.outputs ?? [];
    if (!only || others.length > 0 || only.field !== undefined || form.properties !== null) return null;
    if (program.reducedAxis !== null) return null;
    if (timeout > 0 || form.keepsOnDevice || program.isGraphical || !inputs.every(isRepeatable)) return null;

    const shape = shapeOfResult(call, 0, only.width ?? null);
    const arrays = [
      ...inputs.flatMap(({ shape }) => shape ?? []),
      shape ?? { element: ELEMENTS.Float64Array, extents: [1] },
    ];
    const sizes = arrays.map(({ element, extents }) => element.size * product(extents));
    let end = 8 * (1 + FIXED_PARAMS + inputs.length);
    const starts = sizes.map((size) => {
      const start = end;
      end += 8 * Math.ceil(size / 8);
      return start;
    });
    if (end > area.byteLength) return null;
    if (!inThisRealm(() => addon.prepareRepeat(program.id, signatureOf(output, inputs), sizes, !isMainThread)))
      return null;

    const views = arrays.map(({ element, extents }, index) => new element.Type(area, starts[index], product(extents)));
    const expected = inputs.map(({ shape, value }) =>
      shape ? new Expected(shape.element.name, views.shift() ?? null) : new Expected(typeof value, null),
    );
    return new Repeat(call, expected, shape, views[0]);
  }

  /** @param {unknown} output A kernel's setting. */
  hasOutput(output) {
    const own = this.output;
    if (!Array.isArray(output) || output.length !== own.length) return false;
    for (let axis = 0; axis < own.length; axis++) if (output[axis] !== own[axis]) return false;
    return true;
  }

  /**
   * @param {ArrayLike<any>} values The arguments, and then the constants.
   * @param {import('./random').RandomStream} random
   * @returns {boolean} Whether it has run. If not, nothing has happened.
   */
  run(values, random) {
    const { inputs } = this;
    if (values.length !== inputs.length || hasLedgers()) return false;
    for (let index = 0; index < inputs.length; index++) {
      const value = values[index];
      const { type, length, view } = inputs[index];
      if (view === null ? typeof value !== type : typeNameOf.call(value) !== type || lengthOf.call(value) !== length)
        return false;
      words[1 + FIXED_PARAMS + index] = view === null ? +value : length;
      view?.set(value);
    }
    words[0] = this.id;
    writeFixedParams(words, 1, this.output, random);
    try {
      repeat();
    } catch (error) {
      throw fromAddon(error, this.program.reach.origins);
    }
    if (words[0] === -1) return true;
    random.takeBack(2);
    return false;
  }

  /** @returns {import('../data/results').Piece} A copy of the result. */
  piece() {
    const { shape, result } = this;
    if (shape === null) return { field: null, shape, contents: result[0] };
    const contents = new shape.element.Type(result.length);
    contents.set(result);
    return { field: null, shape, contents };
  }

  /** @param {unknown} target */
  fits(target) {
    const type = typeNameOf.call(target);
    return (
      (type === this.shape?.element.name || elementNamed(type) !== undefined) &&
      lengthOf.call(target) === this.result.length
    );
  }
}

module.exports = { Repeat };
