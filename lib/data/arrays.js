'use strict';
// Typed arrays: telling their kinds apart, making them, and finding out whether two share memory.
const { types } = require('node:util');
const { addressOf } = require('../addon');
const { badArgument, failure } = require('../errors');

/**
 * @typedef {Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array | Uint32Array
 *   | Float32Array | Float64Array} TypedArray
 * @typedef {{ new (length: number | ArrayLike<number>): TypedArray, new (buffer: ArrayBufferLike, start?: number, length?: number): TypedArray,
 *   name: string, BYTES_PER_ELEMENT: number }} TypedArrayClass
 * @typedef {{ Type: TypedArrayClass, name: string, size: number, code: number }} Element
 *   A kind of typed array. `size` is in bytes, and `code` is the addon's number for it.
 * @typedef {{ buffer: ArrayBufferLike | number, start: number, end: number }} Span
 *   The bytes of a view. Views of the same memory have the same `buffer`.
 */

const MAX_ELEMENTS = 2 ** 31 - 1;

/** @type {(Type: TypedArrayClass, code: number) => Element} */
const element = (Type, code) => ({ Type, name: Type.name, size: Type.BYTES_PER_ELEMENT, code });

const ELEMENTS = {
  Int8Array: element(Int8Array, 0),
  Uint8Array: element(Uint8Array, 1),
  Uint8ClampedArray: element(Uint8ClampedArray, 1),
  Int16Array: element(Int16Array, 2),
  Uint16Array: element(Uint16Array, 3),
  Int32Array: element(Int32Array, 4),
  Uint32Array: element(Uint32Array, 5),
  Float32Array: element(Float32Array, 6),
  Float64Array: element(Float64Array, 7),
};
const BY_NAME = new Map(Object.entries(ELEMENTS));

/** @param {unknown} name */
function elementNamed(name) {
  return BY_NAME.get(/** @type {string} */ (name));
}

/**
 * Works for typed arrays of any realm, and for a `Buffer`.
 * @param {any} value
 */
function elementOf(value) {
  return ArrayBuffer.isView(value) ? BY_NAME.get(/** @type {any} */ (value)[Symbol.toStringTag]) : undefined;
}

/**
 * @param {unknown} value
 * @returns {value is ArrayLike<any>}
 */
function isArray(value) {
  return Array.isArray(value) || elementOf(value) !== undefined;
}

/**
 * Whether `Atomics` could take such an array.
 * @param {Element | undefined} kind
 */
function holdsWords(kind) {
  return kind === ELEMENTS.Int32Array || kind === ELEMENTS.Uint32Array;
}

/** @param {number[]} extents */
function product(extents) {
  let count = 1;
  for (let axis = 0; axis < extents.length; axis++) count *= extents[axis];
  return count;
}

/**
 * @param {number} count
 * @param {string} what
 */
function checkLength(count, what) {
  if (count > MAX_ELEMENTS) throw failure('GPURS_LIMIT', `${what} has ${count} elements; the limit is ${MAX_ELEMENTS}`);
}

/** @type {(length: number, what: string) => Error} */
const outOfMemory = (length, what) =>
  failure('GPURS_LIMIT', `out of memory: could not allocate ${length} elements for ${what}`);

/**
 * @param {Element} kind
 * @param {number} length
 * @param {string} what
 */
function allocate(kind, length, what) {
  checkLength(length, what);
  try {
    return new kind.Type(length);
  } catch {
    throw outOfMemory(length, what);
  }
}

/** Under Jest, a `Buffer`'s memory belongs to another realm than the user's arrays. */
const BUFFERS_ARE_OURS = Buffer.alloc(0).buffer instanceof ArrayBuffer;
/** From about here on, clearing an array costs more than getting an uncleared one. */
const WORTH_NOT_CLEARING = 64 << 10;

/**
 * An array with any contents. Nobody may see it before every element has been written.
 * @param {Element} kind
 * @param {number} length
 * @param {string} what
 */
function allocateToFill(kind, length, what) {
  const bytes = length * kind.size;
  if (bytes < WORTH_NOT_CLEARING || bytes > MAX_ELEMENTS || !BUFFERS_ARE_OURS) return allocate(kind, length, what);
  try {
    return new kind.Type(Buffer.allocUnsafeSlow(bytes).buffer);
  } catch {
    throw outOfMemory(length, what);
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

/** @param {ArrayBufferView} view */
function isAmongThreads(view) {
  return types.isSharedArrayBuffer(view.buffer);
}

/**
 * @param {TypedArray} view
 * @returns {Span}
 */
function spanOf(view) {
  const start = view.byteOffset;
  // A `SharedArrayBuffer` that has been cloned, or posted twice, is two objects at one address.
  const buffer = isAmongThreads(view) ? addressOf(view) - start : view.buffer;
  return { buffer, start, end: start + view.byteLength };
}

/** @type {(a: Span, b: Span) => boolean} */
const overlap = (a, b) => a.buffer === b.buffer && Math.max(a.start, b.start) < Math.min(a.end, b.end);

module.exports = {
  ELEMENTS,
  allocate,
  allocateToFill,
  checkAttached,
  checkLength,
  elementNamed,
  elementOf,
  holdsWords,
  isAmongThreads,
  isArray,
  overlap,
  product,
  spanOf,
};
