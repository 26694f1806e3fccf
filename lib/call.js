'use strict';
// Describes one call to the addon: numbers in one array, which src/napi/values.rs reads, and
// everything that has memory in a list.
const { checkAttached, flatten, isArray, typedArrayClass } = require('./arrays');
const { badArgument, describe } = require('./errors');
const { flattenImage, flattenImages, isImage } = require('./images');
const { Input, extentsOf: inputExtents } = require('./input');
const { Texture, extentsOf, slotOf } = require('./texture');

/** @typedef {import('./arrays').TypedArray} TypedArray */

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
/** The counts of inputs and of parameters. */
const HEADER = 2;
/** The output's size, and the random seed. */
const FIXED_PARAMS = 5;
/** A flat copy up to this size is kept for the next call, which then pays for no fresh pages. */
const MAX_SPARE_BYTES = 8 << 20;

class Call {
  /** @type {(ArrayBufferView | number)[]} */
  memory = [];
  /** @type {unknown[]} A slot's number in `memory` would not keep it from being collected. */
  slots = [];
  /** @type {(TypedArray | undefined)[]} */
  #spares = [];
  #nextType = 0;
  #nextParam = 0;

  /**
   * @param {number} inputCount
   * @param {{ Float: import('./arrays').TypedArrayClass, readsDoubles: boolean }} numbers The type
   *   that plain numbers get, and whether the device takes a Float64Array as it is.
   */
  constructor(inputCount, { Float, readsDoubles }) {
    this.inputCount = inputCount;
    this.Float = Float;
    this.readsDoubles = readsDoubles;
    this.words = new Float64Array(HEADER + FIXED_PARAMS + 5 * inputCount);
    this.words[0] = inputCount;
  }

  /**
   * @param {number[]} output
   * @param {import('./random').RandomStream} random
   */
  begin(output, random) {
    const { words } = this;
    const first = HEADER + this.inputCount;
    words[first] = output[0];
    words[first + 1] = output[1] ?? 1;
    words[first + 2] = output[2] ?? 1;
    words[first + 3] = random.next();
    words[first + 4] = random.next();
    words[1] = FIXED_PARAMS;
    this.#nextType = HEADER;
    this.#nextParam = first + FIXED_PARAMS;
  }

  /**
   * @param {unknown} value
   * @param {string} what
   * @param {boolean} holdsVectors Whether its declared type is an array of short arrays.
   * @returns {boolean} False if a kernel cannot take such a value.
   */
  add(value, what, holdsVectors) {
    if (typeof value === 'number' || typeof value === 'boolean') {
      this.words[this.#nextType++] = typeof value === 'number' ? NUMBER : BOOLEAN;
      this.#param(+value);
    } else if (Array.isArray(value) && isImage(value[0])) {
      this.#flat(flattenImages(value, what), PIXELS);
    } else if (isArray(value)) {
      this.#array(value, what, holdsVectors ? VECTORS : NUMBERS);
    } else if (value instanceof Texture) {
      this.slots.push(value.texture);
      const { output, width, isPixels } = value.shape;
      const type = isPixels ? ELEMENTS.Uint8Array + PIXELS : ELEMENTS.Float32Array + (width > 1 ? VECTORS : FLAT);
      this.#buffer(slotOf(value, what).id, type, extentsOf(output, width));
    } else if (value instanceof Input) {
      if (typedArrayClass(value.value)) checkAttached(/** @type {TypedArray} */ (value.value), what);
      this.#array(value.value, what, FLAT, inputExtents(value, what));
    } else if (isImage(value)) {
      this.#flat(flattenImage(value, what), PIXELS);
    } else {
      this.words[this.#nextType++] = UNUSABLE;
      return false;
    }
    return true;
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

  /** @param {number} value */
  #param(value) {
    this.words[this.#nextParam++] = value;
    this.words[1]++;
  }

  /**
   * @param {ArrayLike<any>} array
   * @param {string} what
   * @param {number} cells
   * @param {number[]} [extents]
   */
  #array(array, what, cells, extents) {
    const Type = typedArrayClass(array);
    if (Type && (Type !== Float64Array || this.readsDoubles)) {
      const values = /** @type {TypedArray} */ (array);
      checkAttached(values, what);
      return this.#buffer(values, ELEMENTS[Type.name] + cells, extents ?? [values.length]);
    }
    const index = this.#nextType - HEADER;
    const flat = flatten(array, what, this.Float, this.#spares[index]);
    this.#spares[index] = flat.isCopy && flat.values.byteLength <= MAX_SPARE_BYTES ? flat.values : undefined;
    if (extents && flat.extents.length > 1)
      throw badArgument(`${what} is an Input of nested arrays; give it flat values`);
    this.#flat({ values: flat.values, extents: extents ?? flat.extents }, cells);
  }

  /**
   * @param {import('./arrays').Flat} flat
   * @param {number} cells
   */
  #flat({ values, extents }, cells) {
    this.#buffer(values, ELEMENTS[values[Symbol.toStringTag]] + cells, extents);
  }

  /**
   * @param {ArrayBufferView | number} memory
   * @param {number} type
   * @param {number[]} extents
   */
  #buffer(memory, type, extents) {
    this.words[this.#nextType++] = type + RANK * extents.length;
    for (const extent of extents) this.#param(extent);
    this.memory.push(memory);
  }
}

module.exports = { Call };
