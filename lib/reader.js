'use strict';
// Brings each form that an argument or a constant may take to a type, some numbers and flat memory.
const { TYPED_ARRAYS, checkAttached, flatten, isArray, typedArrayClass } = require('./arrays');
const { badArgument, describe } = require('./errors');
const { flattenImage, flattenImages, isImage } = require('./images');
const { Input, extentsOf: inputExtents } = require('./input');
const { SharedArray } = require('./shared-arrays');
const { Texture, extentsOf, slotOf } = require('./texture');

/**
 * @typedef {import('./arrays').TypedArray} TypedArray
 * @typedef {import('./slot').Slot} Slot
 * @typedef {object} Reading
 * @property {import('./arrays').TypedArrayClass} Float The type that plain numbers get.
 * @property {boolean} readsDoubles Whether the device takes a Float64Array as it is.
 * @property {boolean} usesAtomics
 */

// The parts of a type's code, which src/napi/values.rs reads.

const [NUMBER, BOOLEAN, UNUSABLE] = [0, 1, 2];
const [NUMBERS, VECTORS, PIXELS, FLAT] = [0, 64, 128, 192];
const RANK = 8;
/** @type {Record<string, number>} */
const ELEMENTS = {
  Int8Array: 0,
  Uint8Array: 1,
  Uint8ClampedArray: 1,
  Int16Array: 2,
  Uint16Array: 3,
  Int32Array: 4,
  Uint32Array: 5,
  Float32Array: 6,
  Float64Array: 7,
};
/** A flat copy up to this size is kept for the next call, which then pays for no fresh pages. */
const MAX_SPARE_BYTES = 8 << 20;

/** A subclass keeps what is read. */
class Reader {
  /** @type {(TypedArray | undefined)[]} By position. */
  #spares = [];
  /** The inputs so far. */
  count = 0;

  /** @param {Reading} reading */
  constructor(reading) {
    this.reading = reading;
  }

  /** @type {(type: number, value?: number) => void} */
  keepScalar() {}

  /** @type {(type: number, extents: number[], memory: TypedArray | Slot, shared?: SharedArray) => void} */
  keepArray() {}

  /**
   * @param {unknown} value
   * @param {string} what
   * @param {boolean} holdsVectors Whether its declared type is an array of short arrays.
   * @returns {boolean} False if a kernel cannot take such a value.
   */
  add(value, what, holdsVectors) {
    let isUsable = true;
    if (typeof value === 'number' || typeof value === 'boolean') {
      this.keepScalar(typeof value === 'number' ? NUMBER : BOOLEAN, +value);
    } else if (Array.isArray(value) && isImage(value[0])) {
      this.#flat(flattenImages(value, what), PIXELS);
    } else if (isArray(value)) {
      this.#array(value, what, holdsVectors ? VECTORS : NUMBERS);
    } else if (value instanceof Texture) {
      const { output, width, isPixels, Type } = value.shape;
      const [type, extents] = [
        ELEMENTS[Type.name] + (isPixels ? PIXELS : width > 1 ? VECTORS : FLAT),
        extentsOf(output, width),
      ];
      this.keepArray(type + RANK * extents.length, extents, slotOf(value, what));
    } else if (value instanceof Input) {
      if (typedArrayClass(value.value)) checkAttached(/** @type {TypedArray} */ (value.value), what);
      this.#array(value.value, what, FLAT, inputExtents(value, what));
    } else if (isImage(value)) {
      this.#flat(flattenImage(value, what), PIXELS);
    } else {
      this.keepScalar(UNUSABLE);
      isUsable = false;
    }
    this.count++;
    return isUsable;
  }

  /**
   * @param {unknown} value
   * @param {string} what
   * @param {boolean} holdsVectors
   */
  addArgument(value, what, holdsVectors) {
    if (!this.add(value, what, holdsVectors)) {
      throw badArgument(
        `${what} is ${describe(value)}; pass a number, a boolean, an array, an Input, a Texture or an image`,
      );
    }
  }

  /**
   * @param {ArrayLike<any>} array
   * @param {string} what
   * @param {number} cells
   * @param {number[]} [extents]
   */
  #array(array, what, cells, extents) {
    const Type = typedArrayClass(array);
    const { Float, readsDoubles, usesAtomics } = this.reading;
    if (Type && (Type !== Float64Array || readsDoubles)) {
      const values = /** @type {TypedArray} */ (array);
      checkAttached(values, what);
      const mayChange = usesAtomics && (Type === Int32Array || Type === Uint32Array);
      const shared = mayChange ? new SharedArray(/** @type {Int32Array} */ (values)) : undefined;
      extents ??= [values.length];
      return this.keepArray(
        ELEMENTS[Type.name] + cells + RANK * extents.length,
        extents,
        shared?.before ?? values,
        shared,
      );
    }
    const flat = flatten(array, what, Float, this.#spares[this.count]);
    this.#spares[this.count] = flat.isCopy && flat.values.byteLength <= MAX_SPARE_BYTES ? flat.values : undefined;
    if (extents && flat.extents.length > 1)
      throw badArgument(`${what} is an Input of nested arrays; give it flat values`);
    this.#flat({ values: flat.values, extents: extents ?? flat.extents }, cells);
  }

  /**
   * @param {import('./arrays').Flat} flat
   * @param {number} cells
   */
  #flat({ values, extents }, cells) {
    this.keepArray(ELEMENTS[values[Symbol.toStringTag]] + cells + RANK * extents.length, extents, values);
  }
}

/** @param {number} type The code of an array's type. */
function classOf(type) {
  const name = Object.keys(ELEMENTS).find((name) => ELEMENTS[name] === type % RANK);
  return /** @type {import('./arrays').TypedArrayClass} */ (TYPED_ARRAYS.get(name ?? ''));
}

module.exports = { BOOLEAN, Reader, classOf };
