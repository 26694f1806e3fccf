'use strict';
// From one flat array to the nested arrays that gpu.js returns. Their rows are views of the flat one.
const { failure } = require('../errors');
const { product } = require('./arrays');
const { fitsHeap } = require('./heap');

/** @typedef {import('./arrays').TypedArray} TypedArray */

/** The heap that a typed array takes in V8, with the two lists that point to it. */
const ROW_BYTES = 128;

/** @type {WeakMap<object, { values: TypedArray, rows: TypedArray[] }>} */
const nested = new WeakMap();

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
  nested.set(result, { values, rows });
  return result;
}

/**
 * What `nest` made `array` from, if it did. Passing such an array back then costs no copy.
 * @param {object} array
 */
function originOfNested(array) {
  return nested.get(array);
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
