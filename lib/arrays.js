'use strict';
// Flat typed arrays, and the nested arrays that users give and get.
const { badArgument, describe, failure } = require('./errors');

/**
 * @typedef {Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array | Uint32Array
 *   | Float32Array | Float64Array} TypedArray
 * @typedef {{ new (length: number): TypedArray, name: string, BYTES_PER_ELEMENT: number }} TypedArrayClass
 * @typedef {{ values: TypedArray, extents: number[] }} Flat The outermost extent comes first.
 */

const MAX_ELEMENTS = 2 ** 31 - 1;
const MAX_RANK = 4;

/** @type {Map<string, TypedArrayClass>} */
const TYPED_ARRAYS = new Map(
  [
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
  ].map((type) => [type.name, type]),
);

/**
 * Works for arrays of any realm, and for a `Buffer`.
 * @param {any} value
 */
function typedArrayClass(value) {
  return ArrayBuffer.isView(value) ? TYPED_ARRAYS.get(/** @type {any} */ (value)[Symbol.toStringTag]) : undefined;
}

/**
 * @param {unknown} value
 * @returns {value is ArrayLike<any>}
 */
function isArray(value) {
  return Array.isArray(value) || typedArrayClass(value) !== undefined;
}

/**
 * @param {number} count
 * @param {string} what
 */
function checkLength(count, what) {
  if (count > MAX_ELEMENTS) throw failure('GPURS_LIMIT', `${what} has ${count} elements; the limit is ${MAX_ELEMENTS}`);
}

/**
 * @template {TypedArrayClass} T
 * @param {T} Type
 * @param {number} length
 * @param {string} what
 * @returns {InstanceType<T>}
 */
function allocate(Type, length, what) {
  checkLength(length, what);
  try {
    return /** @type {InstanceType<T>} */ (new Type(length));
  } catch {
    throw failure('GPURS_LIMIT', `out of memory: could not allocate ${length} elements for ${what}`);
  }
}

/**
 * @param {TypedArray} array
 * @param {string} what
 */
function checkAttached(array, what) {
  try {
    if (array.length === 0) new Uint8Array(array.buffer);
  } catch {
    throw badArgument(`${what} has a detached buffer`);
  }
}

/**
 * The results that are views of one flat array, so that passing one back costs no copy.
 * @type {WeakMap<object, Flat & { rows: TypedArray[] }>}
 */
const nested = new WeakMap();

/**
 * @param {TypedArray} values
 * @param {number[]} extents
 * @returns {any}
 */
function nest(values, extents) {
  if (extents.length === 1) return values;
  const { buffer, byteOffset } = values;
  const length = extents[extents.length - 1];
  const [Type, stride] = [/** @type {any} */ (values.constructor), length * values.BYTES_PER_ELEMENT];
  /** @type {TypedArray[]} */
  const rows = new Array(extents.slice(0, -1).reduce((product, extent) => product * extent));
  for (let row = 0; row < rows.length; row++) rows[row] = new Type(buffer, byteOffset + row * stride, length);
  /** @type {any[]} */
  let result = rows.slice();
  for (let axis = extents.length - 2; axis > 0; axis--) result = split(result, extents[axis]);
  nested.set(result, { values, extents, rows });
  return result;
}

/**
 * @template {{ length: number, slice(start: number, end: number): any }} T
 * @param {T} items
 * @param {number} size
 * @returns {T[]}
 */
function split(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/**
 * The innermost arrays in order, having checked that they form a box.
 * @param {ArrayLike<any>} array
 * @param {number[]} extents
 * @param {string} what
 */
function rowsOf(array, extents, what) {
  let rows = [array];
  for (let axis = 1; axis < extents.length; axis++) {
    const inner = [];
    for (const outer of rows) {
      for (let index = 0; index < extents[axis - 1]; index++) {
        const row = outer[index];
        if (!isArray(row) || row.length !== extents[axis]) {
          const where = what + position(inner.length, extents.slice(0, axis));
          if (typedArrayClass(row)) checkAttached(row, where);
          const found = isArray(row) ? `has length ${row.length}` : `is ${describe(row)}`;
          throw badArgument(
            `${where} ${found}, but the first row has length ${extents[axis]}; rows must be equally long`,
          );
        }
        inner.push(row);
      }
    }
    rows = inner;
  }
  return rows;
}

/**
 * @param {number} offset
 * @param {number[]} extents
 */
function position(offset, extents) {
  let indices = '';
  for (let axis = extents.length - 1; axis >= 0; offset = Math.floor(offset / extents[axis--])) {
    indices = `[${offset % extents[axis]}]${indices}`;
  }
  return indices;
}

/**
 * Copies plain numbers. Gives -1, or the index of the first item that is not one.
 * @param {ArrayLike<any>} row
 * @param {number} length
 * @param {TypedArray} values
 * @param {number} offset
 */
function copyNumbers(row, length, values, offset) {
  for (let index = 0; index < length; index++) {
    const item = row[index];
    if (typeof item !== 'number' && typeof item !== 'boolean') return index;
    values[offset + index] = +item;
  }
  return -1;
}

/**
 * Whole numbers past 2^24 need an integer array to stay exact, if one can hold them all.
 * @param {TypedArray} rounded
 * @param {ArrayLike<number>[]} rows
 */
function integerClassFor(rounded, rows) {
  let index = 0;
  while (index < rounded.length && Number.isInteger(rounded[index]) && Math.abs(rounded[index]) < 2 ** 24) index++;
  if (!Number.isInteger(rounded[index])) return undefined;
  const all = (/** @type {(item: number) => boolean} */ test) =>
    rows.every((row) => Array.prototype.every.call(row, test));
  if (all((item) => (item | 0) === item)) return Int32Array;
  return all((item) => item >>> 0 === item) ? Uint32Array : undefined;
}

/**
 * @param {ArrayLike<any>} array
 * @param {string} what Names the array in errors.
 * @param {TypedArrayClass} Float The type that plain numbers get.
 * @param {TypedArray} [spare] An earlier result that may be overwritten.
 * @returns {Flat & { isCopy?: boolean }}
 */
function flatten(array, what, Float, spare) {
  const known = nested.get(array);
  /** @type {number[]} */
  const extents = [];
  for (let inner = array; isArray(inner); inner = inner[0]) {
    if (typedArrayClass(inner)) checkAttached(/** @type {TypedArray} */ (inner), what + '[0]'.repeat(extents.length));
    if (extents.push(inner.length) > MAX_RANK) throw badArgument(`${what} has more than ${MAX_RANK} dimensions`);
  }
  const count = extents.reduce((product, extent) => product * extent);
  checkLength(count, what);
  const rows = rowsOf(array, extents, what);
  const suits = known && (Float === Float64Array || !(known.values instanceof Float64Array));
  if (suits && known.rows.length === rows.length && rows.every((row, index) => row === known.rows[index])) {
    return { values: known.values, extents };
  }

  const length = extents[extents.length - 1];
  const fill = (/** @type {TypedArrayClass} */ Type) => {
    const values = spare?.constructor === Type && spare.length === count ? spare : allocate(Type, count, what);
    rows.forEach((row, index) => {
      if (!Array.isArray(row)) return values.set(row, index * length);
      const bad = copyNumbers(row, length, values, index * length);
      if (bad >= 0)
        throw badArgument(`${what}${position(index * length + bad, extents)} is ${describe(row[bad])}, not a number`);
    });
    return values;
  };
  const Shared = typedArrayClass(rows[0]);
  const keepsType = Shared && Shared !== Float64Array && rows.every((row) => typedArrayClass(row) === Shared);
  const values = fill(keepsType ? Shared : Float);
  const Integers = !keepsType && Float === Float32Array && integerClassFor(values, rows);
  return { values: Integers ? fill(Integers) : values, extents, isCopy: true };
}

module.exports = { TYPED_ARRAYS, allocate, checkAttached, checkLength, flatten, isArray, nest, split, typedArrayClass };
