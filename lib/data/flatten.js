'use strict';
// From the nested or plain arrays that users give to one typed array.
const { badArgument, describe } = require('../errors');
const { ELEMENTS, checkAttached, checkLength, elementOf, holdsWords, isArray, product } = require('./arrays');
const { originOfNested } = require('./nest');
const { giveBackSpare, takeSpare } = require('./spares');

/**
 * @typedef {import('./arrays').TypedArray} TypedArray
 * @typedef {import('./arrays').Element} Element
 * @typedef {object} Flat
 * @property {TypedArray} values
 * @property {Element} element
 * @property {number[]} extents Outermost first.
 * @property {boolean} isSpare Whether `values` is a copy from `takeSpare`, and not the caller's own memory.
 * @property {TypedArray[]} wordRows The rows that it copied and that `Atomics` could change.
 * @property {boolean} hadDoubles Whether its first row is a `Float64Array`.
 * @property {boolean} [isMixed] Whether it has both booleans and numbers.
 * @property {'numbers' | 'booleans'} [plain] What its rows hold, if the first is a plain array.
 */

const MAX_RANK = 4;

/** Copies the rows of one array, and checks that they form a box of numbers. */
class Copier {
  offset = 0;
  /** Whether every row so far is a typed array of the same kind as `values`. */
  keepsType = true;
  booleans = 0;
  /** @type {TypedArray[]} */
  wordRows = [];

  /**
   * @param {Element} element
   * @param {number[]} extents
   * @param {string} what
   * @param {(row: TypedArray) => void} beforeCopy
   */
  constructor(element, extents, what, beforeCopy) {
    this.element = element;
    this.extents = extents;
    this.what = what;
    this.beforeCopy = beforeCopy;
    this.values = takeSpare(element, product(extents), what);
  }

  /**
   * @param {ArrayLike<any>} array
   * @param {number} axis
   */
  copy(array, axis) {
    if (axis === this.extents.length - 1) return this.#copyRow(array);
    const [count, length] = [this.extents[axis], this.extents[axis + 1]];
    const holdsRows = axis === this.extents.length - 2;
    for (let index = 0; index < count; index++) {
      const inner = array[index];
      if (!isArray(inner) || inner.length !== length) throw this.#ragged(inner, axis, index);
      if (holdsRows) this.#copyRow(inner);
      else this.copy(inner, axis + 1);
    }
  }

  /** @param {ArrayLike<any>} row */
  #copyRow(row) {
    const { values, offset } = this;
    const length = this.extents[this.extents.length - 1];
    if (Array.isArray(row)) {
      this.keepsType = false;
      for (let index = 0; index < length; index++) {
        const item = row[index];
        if (typeof item === 'number') values[offset + index] = item;
        else if (typeof item !== 'boolean')
          throw badArgument(`${this.#nameAt(offset + index)} is ${describe(item)}, not a number`);
        else {
          values[offset + index] = +item;
          this.booleans++;
        }
      }
    } else {
      const [typed, kind] = [/** @type {TypedArray} */ (row), elementOf(row)];
      if (kind !== this.element) this.keepsType = false;
      if (holdsWords(kind)) this.wordRows.push(typed);
      this.beforeCopy(typed);
      values.set(typed, offset);
    }
    this.offset += length;
  }

  /**
   * The name of the element at `offset`, down to `rank` indices.
   * @param {number} offset
   */
  #nameAt(offset, rank = this.extents.length) {
    const indices = this.extents.map((extent, axis) => {
      const stride = product(this.extents.slice(axis + 1));
      return `[${Math.floor(offset / stride) % extent || 0}]`;
    });
    return this.what + indices.slice(0, rank).join('');
  }

  /**
   * @param {any} inner
   * @param {number} axis
   * @param {number} index
   */
  #ragged(inner, axis, index) {
    const where = `${this.#nameAt(this.offset, axis)}[${index}]`;
    if (elementOf(inner)) checkAttached(inner, where);
    const found = isArray(inner) ? `has length ${inner.length}` : `is ${describe(inner)}`;
    const first = this.extents[axis + 1];
    return badArgument(`${where} ${found}, but the first row has length ${first}; rows must be equally long`);
  }
}

/**
 * Whether float32 may have rounded a whole number, and so far all numbers are whole.
 * @param {TypedArray} rounded
 */
function mayHaveLostDigits(rounded) {
  let index = 0;
  while (index < rounded.length && Number.isInteger(rounded[index]) && Math.abs(rounded[index]) < 2 ** 24) index++;
  return Number.isInteger(rounded[index]);
}

/**
 * The array of 32-bit integers that can hold all of `numbers`, if there is one.
 * @param {TypedArray} numbers
 */
function integerElementFor(numbers) {
  if (numbers.every((number) => (number | 0) === number)) return ELEMENTS.Int32Array;
  return numbers.every((number) => number >>> 0 === number) ? ELEMENTS.Uint32Array : undefined;
}

/**
 * Whether `array` still has just the rows that `nest` gave it.
 * @param {ArrayLike<any>} array
 * @param {number[]} extents
 * @param {TypedArray[]} rows
 */
function isIntact(array, extents, rows) {
  let next = 0;
  /** @type {(part: any, axis: number) => boolean} */
  const matches = (part, axis) => {
    if (axis === extents.length - 1) return part === rows[next++];
    if (!Array.isArray(part) || part.length !== extents[axis]) return false;
    for (let index = 0; index < extents[axis]; index++) if (!matches(part[index], axis + 1)) return false;
    return true;
  };
  return matches(array, 0) && next === rows.length;
}

/**
 * Typed rows of one kind keep it. Plain numbers, and doubles, become `float`; but whole numbers past
 * 2^24 stay exact, if an array of 32-bit integers can hold them all.
 * @param {ArrayLike<any>} array
 * @param {string} what Names the array in errors.
 * @param {Element} float
 * @param {(row: TypedArray) => void} [beforeCopy]
 * @returns {Flat}
 */
function flatten(array, what, float, beforeCopy = () => {}) {
  /** @type {number[]} */
  const extents = [];
  /** @type {Element | undefined} */
  let rowElement;
  for (let inner = array; isArray(inner); inner = inner[0]) {
    rowElement = elementOf(inner);
    if (rowElement) checkAttached(/** @type {TypedArray} */ (inner), what + '[0]'.repeat(extents.length));
    if (extents.push(inner.length) > MAX_RANK) throw badArgument(`${what} has more than ${MAX_RANK} dimensions`);
  }
  checkLength(product(extents), what);
  const hadDoubles = rowElement === ELEMENTS.Float64Array;
  const kept = !rowElement || hadDoubles ? float : rowElement;

  const origin = originOfNested(array);
  if (origin && kept === rowElement && isIntact(array, extents, origin.rows))
    return { values: origin.values, element: kept, extents, isSpare: false, wordRows: [], hadDoubles };

  const copyAs = (/** @type {Element} */ element, /** @type {Copier | null} */ earlier) => {
    if (earlier) giveBackSpare(earlier.values);
    const copier = new Copier(element, extents, what, beforeCopy);
    copier.copy(array, 0);
    return copier;
  };
  let copier = copyAs(kept, null);
  if (!copier.keepsType && kept !== float) copier = copyAs(float, copier);
  if (!copier.keepsType && float === ELEMENTS.Float32Array && mayHaveLostDigits(copier.values)) {
    const exact = copyAs(ELEMENTS.Float64Array, null).values;
    const integers = integerElementFor(exact);
    giveBackSpare(exact);
    if (integers) copier = copyAs(integers, copier);
  }
  const hasOnlyBooleans = copier.booleans > 0 && copier.booleans === product(extents);
  return {
    values: copier.values,
    element: copier.element,
    extents,
    isSpare: true,
    wordRows: copier.wordRows,
    hadDoubles,
    isMixed: copier.booleans > 0 && !hasOnlyBooleans,
    plain: rowElement ? undefined : hasOnlyBooleans ? 'booleans' : 'numbers',
  };
}

module.exports = { MAX_RANK, flatten, integerElementFor };
