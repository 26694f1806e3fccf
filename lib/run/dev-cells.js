'use strict';
// Runs a call's cells one by one, as JavaScript, and gathers what they return.
const { allocate, isArray, product } = require('../data/arrays');
const { failure } = require('../errors');
const { partCount, shapeOfResult } = require('./call');
const { reduceCells } = require('./dev-reductions');
const { asThrown, boundsError, scatters, watch, withLenientAtomics } = require('./dev-values');
const { withLimitedLog } = require('./log');

/**
 * @typedef {import('../data/results').Piece} Piece
 * @typedef {import('./call').Call<unknown>} Call
 */

/** As in src/compiler/front/emit/results.rs. */
const WIDEST_CELL = 256;

/** @param {string} what */
const cannotReturn = (what) =>
  failure(
    'GPURS_COMPILE',
    `a kernel cannot return ${what}. Return a number, a boolean, an array of 1 to ${WIDEST_CELL} numbers, or an object of those, and the same kind from every cell`,
  );

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null;

/** The cells of the kernel's result, or of a sub-kernel's. The first that returns something sets the shape. */
class Cells {
  /** @type {Map<string | null, { width: number | null, values: import('../data/arrays').TypedArray }>} By field. */
  #columns = new Map();
  #call;
  #part;

  /**
   * @param {Call} call
   * @param {number} part
   */
  constructor(call, part) {
    this.#call = call;
    this.#part = part;
  }

  /**
   * @param {number} cell
   * @param {any} value
   */
  set(cell, value) {
    if (value == null) return;
    const hasFields = isObject(value) && !isArray(value);
    if (this.#columns.size > 0 && hasFields === this.#columns.has(null))
      throw cannotReturn('an object from some cells only');
    if (!hasFields) return this.#setField(cell, null, value);
    if (Object.keys(value).length === 0) throw cannotReturn('an object with no fields');
    for (const [field, item] of Object.entries(value)) if (item != null) this.#setField(cell, field, item);
  }

  /**
   * @param {number} cell
   * @param {string | null} field
   * @param {any} value
   */
  #setField(cell, field, value) {
    const width = isArray(value) ? value.length : null;
    if (width === null && isObject(value)) throw cannotReturn(`an object in the field \`${field}\``);
    const column = this.#columns.get(field) ?? this.#addColumn(field, width);
    if ((width === null) !== (column.width === null) || (width ?? 1) > (column.width ?? 1))
      throw cannotReturn('cells of different lengths');
    if (width === null) return void (column.values[cell] = value);
    for (let index = 0; index < width; index++) {
      if (isObject(value[index])) throw cannotReturn('an array that holds arrays or objects');
      column.values[cell * (column.width ?? 1) + index] = value[index] ?? 0;
    }
  }

  /**
   * @param {string | null} field
   * @param {number | null} width
   */
  #addColumn(field, width) {
    const { program, output } = this.#call;
    const total = [...this.#columns.values()].reduce((sum, column) => sum + (column.width ?? 1), width ?? 1);
    if (width === 0 || total > WIDEST_CELL) throw cannotReturn(`${total} numbers`);
    const column = { width, values: allocate(program.element, product(output) * (width ?? 1), 'the result') };
    this.#columns.set(field, column);
    return column;
  }

  /** @returns {Piece[]} Fields come in the compiler's order, which is that of their names. */
  toPieces() {
    if (this.#columns.size === 0) this.#addColumn(null, null);
    const { program, output } = this.#call;
    const columns = [...this.#columns].sort(([a], [b]) => (String(a) < String(b) ? -1 : 1));
    return columns.map(([field, { width, values }]) => {
      const shape = shapeOfResult(this.#call, this.#part, width);
      if (!program.reduces) return { field, shape, contents: values };
      const numbers = reduceCells(values, output, program.reduces, program.reducedAxis);
      return { field, shape, contents: shape ? new shape.element.Type(numbers) : numbers[0] };
    });
  }
}

/**
 * `this.color`.
 * @param {import('../data/arrays').TypedArray} pixels
 * @param {number} at
 * @param {any[]} channels
 */
function paint(pixels, at, channels) {
  const [r = 0, g = 0, b = 0, a = 1] = isArray(channels[0]) ? Array.from(channels[0]) : channels;
  // gpu.js rounds 8 bits down in this mode.
  const level = (/** @type {number} */ share) =>
    pixels.BYTES_PER_ELEMENT === 1 ? Math.floor(255 * share) : Math.round(65535 * Math.min(Math.max(share, 0), 1));
  pixels.set([r, g, b, a].map(level), at);
}

/**
 * @param {Call} call
 * @param {unknown[]} inputs As the function will see them.
 * @returns {Piece[][]}
 */
function runCells(call, inputs) {
  const { program, output, timeout } = call;
  const deadline = timeout && performance.now() + timeout;
  const [width, height = 1, depth = 1] = output;
  const pixels = program.isGraphical ? allocate(program.pixelElement, 4 * width * height, 'the picture') : null;
  const thread = { x: 0, y: 0, z: 0 };
  const onFault = program.checksBounds ? boundsError(thread) : null;
  const seen = (/** @type {unknown} */ value, /** @type {string} */ name) =>
    onFault ? watch(value, name, onFault) : value;

  const argumentCount = inputs.length - program.constantNames.length;
  const args = inputs
    .slice(0, argumentCount)
    .map((arg, index) => seen(arg, program.parameters.names[index] ?? 'arguments'));
  const constants = program.constantNames.map((name, index) => [name, seen(inputs[argumentCount + index], name)]);
  const self = {
    thread,
    output: { x: width, y: height, z: depth },
    constants: Object.fromEntries(constants),
    ...scatters(onFault),
    color(/** @type {any[]} */ ...channels) {
      if (pixels) paint(pixels, 4 * ((height - 1 - thread.y) * width + thread.x), channels);
    },
  };
  const parts = Array.from({ length: partCount(call) }, (_, part) => new Cells(call, part));
  let cell = 0;
  const devFunction = /** @type {import('./dev-function').DevFunction} */ (program.devFunction);
  const kernel = devFunction.bind(self, (index, value) => parts[index + 1].set(cell, value));
  const runAll = () => {
    for (const count = product(output); cell < count; cell++) {
      if (deadline && performance.now() > deadline)
        throw failure('GPURS_TIMEOUT', `the kernel was stopped, as its \`timeout\` of ${timeout} ms had passed`);
      thread.x = cell % width;
      thread.y = Math.floor(cell / width) % height;
      thread.z = Math.floor(cell / width / height);
      const result = kernel.apply(self, args);
      if (!pixels) parts[0].set(cell, result);
    }
  };
  const run = program.reach.usesAtomics ? () => withLenientAtomics(onFault, runAll) : runAll;
  try {
    withLimitedLog(run);
  } catch (error) {
    throw asThrown(error, thread, program.reach);
  }
  return parts.map((cells, part) =>
    pixels && part === 0 ? [{ field: null, shape: shapeOfResult(call, 0, 4), contents: pixels }] : cells.toPieces(),
  );
}

module.exports = { runCells };
