'use strict';
// From one flat array to the nested arrays that gpu.js returns. Their rows are views of the flat one.
const { failure } = require('../errors');
const { product } = require('./arrays');
const { fitsHeap } = require('./heap');

/** @typedef {import('./arrays').TypedArray} TypedArray */

/** The heap that a typed array takes in V8, with the two lists that point to it. */
const ROW_BYTES = 128;

/** @typedef {{ values: TypedArray, rows: TypedArray[] }} Origin */

/** A constructor that returns an object makes that the `this` of its subclass, which then adds its fields to it. */
class Extended {
  /** @param {object} object */
  constructor(object) {
    return object;
  }
}

/**
 * Gives an array a private field, which nothing else can see. A `WeakMap` would do the same, but V8
 * keeps its values until a full collection, and large results would then cause one every few calls.
 */
class Nested extends Extended {
  #origin;

  /**
   * @param {object} array
   * @param {Origin} origin
   */
  constructor(array, origin) {
    super(array);
    this.#origin = origin;
  }

  /** @param {object} array */
  static originOf(array) {
    return #origin in array ? array.#origin : undefined;
  }
}

/**
 * @param {TypedArray} values
 * @param {number[]} extents Outermost first.
 * @returns {any}
 */
function nest(values, extents) {
  if (extents.length === 1) return values;
  const rowCount = product(extents.slice(0, -1));
  if (!fitsHeap(rowCount * ROW_BYTES)) {
    throw failure(
      'GPURS_LIMIT',
      `the result has ${rowCount} inner arrays, which need ${Math.round((rowCount * ROW_BYTES) / 1e6)} MB, more than is left of the heap's limit. Set \`flat: true\` to get one typed array`,
    );
  }
  const { buffer, byteOffset } = values;
  const Type = /** @type {import('./arrays').TypedArrayClass} */ (values.constructor);
  const rowLength = extents[extents.length - 1];
  const rowBytes = rowLength * values.BYTES_PER_ELEMENT;
  /** @type {TypedArray[]} */
  const rows = new Array(rowCount);
  for (let row = 0; row < rowCount; row++) rows[row] = new Type(buffer, byteOffset + row * rowBytes, rowLength);
  /** @type {any[]} */
  let result = extents.length === 2 ? rows.slice() : rows;
  for (let axis = extents.length - 2; axis > 0; axis--)
    result = split(result, extents[axis], product(extents.slice(0, axis)));
  new Nested(result, { values, rows });
  return result;
}

/**
 * What `nest` made `array` from, if it did. Passing such an array back then costs no copy.
 * @param {object} array
 */
function originOfNested(array) {
  return Nested.originOf(array);
}

/**
 * @template {{ length: number, slice(start: number, end: number): any }} T
 * @param {T} items
 * @param {number} size
 * @returns {T[]}
 */
function split(items, size, count = Math.ceil(items.length / size)) {
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size));
}

module.exports = { nest, originOfNested, split };
