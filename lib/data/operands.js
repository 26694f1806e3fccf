'use strict';
// Brings each form that an argument or a constant may take to an operand: a number, or a shape with flat memory.
const { badArgument, warnOnce } = require('../errors');
const { ELEMENTS, checkAttached, elementOf } = require('./arrays');
const { flatten } = require('./flatten');
const { isImage, pixelsOf, stackImages } = require('./images');
const { Input, contentsOfInput } = require('./input');
const { FLAT, NUMBERS, PIXELS, VECTORS } = require('./shapes');
const { Slot } = require('./slot');
const { giveBackSpare } = require('./spares');
const { Texture, contentsOf, readSlot } = require('./texture');

/**
 * @typedef {import('./arrays').TypedArray} TypedArray
 * @typedef {import('./shapes').Shape} Shape
 *
 * @typedef {object} Reading How a kernel wants its inputs.
 * @property {import('./arrays').Element} float What plain numbers become.
 * @property {boolean} readsDoubles Whether a `Float64Array` is better left as it is.
 * @property {import('../native').Device | null} withoutDoubles The kernel's device, if it has no float64 and the kernel needs none.
 * @property {boolean} warnsOfDoubles Whether the kernel is float32 only because nobody said otherwise.
 * @property {(array: TypedArray) => void} beforeCopy Is told of each typed array that is about to be converted.
 */

/** @type {TypedArray[]} */
const NO_ROWS = [];

/** An argument or a constant that has been read. Whoever reads one must release it. */
class Operand {
  /** Whether `value` came from `takeSpare`. */
  isSpare = false;
  /** Whether it was made of both booleans and numbers, and no longer tells them apart. */
  isMixed = false;
  /** The caller's arrays that it was converted from, as far as `Atomics` could change them. */
  wordRows = NO_ROWS;

  /**
   * @param {Shape | null} shape
   * @param {any} value With a shape, a typed array or a retained slot. Without, the value as the caller gave it.
   * @param {TypedArray | null} origin The caller's array that `value` is, or is an exact copy of.
   */
  constructor(shape, value, origin) {
    this.shape = shape;
    this.value = value;
    this.origin = origin;
  }

  forgetOrigin() {
    this.origin = null;
    this.wordRows = NO_ROWS;
  }

  /** Afterwards it tells only its type and size, and keeps none of the caller's memory alive. */
  release() {
    if (this.shape === null) return;
    if (this.value instanceof Slot) this.value.release();
    else if (this.isSpare) giveBackSpare(this.value);
    this.value = null;
    this.forgetOrigin();
  }
}

/** @param {string} what */
function warnOfDoubles(what) {
  warnOnce(
    `${what} is a Float64Array, but the kernel computes in float32. Set \`precision: 'double'\` to keep its digits, or \`precision: 'single'\` to round them without this warning`,
  );
}

/**
 * @param {ArrayLike<any>} array
 * @param {string} what
 * @param {Reading} reading
 * @param {number} cells
 * @param {number[] | null} extents Those of the `Input` that holds it.
 */
function readArray(array, what, reading, cells, extents) {
  const element = elementOf(array);
  if (element && (element !== ELEMENTS.Float64Array || reading.readsDoubles)) {
    const values = /** @type {TypedArray} */ (array);
    const { length } = values;
    if (length === 0) checkAttached(values, what);
    if (element === ELEMENTS.Float64Array && reading.warnsOfDoubles) warnOfDoubles(what);
    return new Operand({ element, cells, extents: extents ?? [length] }, values, values);
  }
  const flat = flatten(array, what, reading.float, reading.beforeCopy);
  if (extents && flat.extents.length > 1)
    throw badArgument(`${what} is an Input of nested arrays; give it flat values`);
  if (flat.hadDoubles && reading.warnsOfDoubles) warnOfDoubles(what);
  const shape = { element: flat.element, cells, extents: extents ?? flat.extents, plain: flat.plain };
  const operand = new Operand(shape, flat.values, flat.isSpare ? null : flat.values);
  operand.isSpare = flat.isSpare;
  operand.isMixed = flat.isMixed ?? false;
  operand.wordRows = flat.wordRows;
  return operand;
}

/** @type {WeakMap<Slot, Slot>} A texture of doubles is rounded once for the devices that cannot read it. */
const rounded = new WeakMap();

/**
 * @param {Texture} texture
 * @param {string} what
 * @param {Reading} reading
 * @param {boolean} holdsVectors
 */
function readTexture(texture, what, { withoutDoubles }, holdsVectors) {
  let { slot, shape } = contentsOf(texture, what);
  if (holdsVectors && shape.cells === NUMBERS) shape = { ...shape, cells: VECTORS };
  if (withoutDoubles && shape.element === ELEMENTS.Float64Array) {
    const copy = rounded.get(slot) ?? Slot.copyOf(slot.group, Float32Array.from(readSlot(slot, shape)), withoutDoubles);
    rounded.set(slot, copy);
    [slot, shape] = [copy, { ...shape, element: ELEMENTS.Float32Array }];
  }
  return new Operand(shape, slot.retain(), null);
}

/**
 * Typed arrays and images are not copied. What no kernel could take gives an operand that is not `isUsable`.
 * @param {unknown} value
 * @param {string} what
 * @param {Reading} reading
 * @param {boolean} holdsVectors Whether its declared type is an array of short arrays.
 * @returns {Operand}
 */
function readOperand(value, what, reading, holdsVectors) {
  if (typeof value !== 'object' || value === null) return new Operand(null, value, null);
  if (Array.isArray(value) && isImage(value[0])) {
    const { values, shape } = stackImages(value, what, reading.beforeCopy);
    return new Operand(shape, values, null);
  }
  if (Array.isArray(value) || elementOf(value))
    return readArray(/** @type {ArrayLike<any>} */ (value), what, reading, holdsVectors ? VECTORS : NUMBERS, null);
  if (value instanceof Texture) return readTexture(value, what, reading, holdsVectors);
  if (value instanceof Input) {
    if (elementOf(value.value)) checkAttached(/** @type {TypedArray} */ (value.value), what);
    const { value: values, extents } = contentsOfInput(value, what);
    return readArray(values, what, reading, FLAT, extents);
  }
  if (!isImage(value)) return new Operand(null, undefined, null);
  const { values, shape } = pixelsOf(value, what);
  return new Operand(shape, values, values);
}

/** @param {Operand} operand */
function isUsable({ shape, value }) {
  return shape !== null || typeof value === 'number' || typeof value === 'boolean';
}

/**
 * The number by which src/napi/words.rs knows an operand's type.
 * @param {Operand} operand
 */
function typeCodeOf({ shape, value }) {
  if (shape === null) return typeof value === 'number' ? 0 : typeof value === 'boolean' ? 1 : 2;
  const { element, cells, extents, plain } = shape;
  const container = plain ? (plain === 'booleans' ? 3 : 2) : Number(element === ELEMENTS.Uint8ClampedArray);
  const layout = cells === PIXELS ? PIXELS + extents[extents.length - 1] - 1 : cells;
  return element.code + 8 * extents.length + 64 * layout + 512 * container;
}

module.exports = { Operand, isUsable, readOperand, typeCodeOf };
