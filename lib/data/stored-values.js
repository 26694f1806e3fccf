'use strict';
// Constants as JSON, and back. What JSON would lose becomes an object with a `$type`.
const { MAX_STRING_LENGTH } = require('node:buffer').constants;
const { badArgument, describe, failure } = require('../errors');
const { ELEMENTS, elementNamed, elementOf, product } = require('./arrays');
const { fitsHeap } = require('./heap');
const { isImage, pixelsOf, toRgba } = require('./images');
const { Input } = require('./input');
const { isPlainObject } = require('./kinds');
const { nest } = require('./nest');
const { FLAT, PIXELS } = require('./shapes');
const { Texture, contentsOf, readTexture } = require('./texture');

const MAX_NESTING = 256;
/** V8 cannot make a plain array of many more. */
const MAX_NUMBERS = 2 ** 26;
/** The most text that a float takes, with its comma. */
const FLOAT_TEXT = 25;
/** About the text of the object around a typed array. */
const WRAPPER_TEXT = 36;

/** @param {import('./arrays').Element} element */
const textPerNumber = ({ name, size }) => (name.startsWith('Float') ? FLOAT_TEXT : 3 * size + 1);

/**
 * @param {number} depth
 * @param {string} what
 */
function checkNesting(depth, what) {
  if (depth > MAX_NESTING)
    throw failure('GPURS_LIMIT', `${what} in the kernel JSON is nested too deeply; the limit is ${MAX_NESTING} levels`);
}

/**
 * Refuses constants that would not fit one string or the heap, before any of them is copied.
 * @param {[string, unknown][]} constants
 */
function checkStorable(constants) {
  const total = { numbers: 0, text: 0 };
  /** @type {(numbers: number, text: number, what: string) => void} */
  const add = (numbers, text, what) => {
    total.numbers += numbers;
    total.text += text;
    if (total.numbers <= MAX_NUMBERS && total.text <= MAX_STRING_LENGTH) return;
    throw failure(
      'GPURS_LIMIT',
      `the kernel is too large to store: with ${what} it has ${total.numbers} numbers, which may take ${total.text} characters; the limits are ${MAX_NUMBERS} and ${MAX_STRING_LENGTH}. Pass large data as an argument`,
    );
  };
  /** @type {(shape: import('./shapes').Shape, what: string) => void} */
  const addShape = ({ element, cells, extents }, what) => {
    const rows = product(extents.slice(0, -1));
    const numbers = cells === PIXELS ? 4 * rows : product(extents);
    add(
      numbers,
      numbers * textPerNumber(element) + (cells === PIXELS || cells === FLAT ? 1 : rows) * WRAPPER_TEXT,
      what,
    );
  };
  /** @type {(value: any, what: string, depth: number) => void} */
  const measure = (value, what, depth) => {
    if (typeof value !== 'object' || value === null) return add(1, Number.isSafeInteger(value) ? 8 : FLOAT_TEXT, what);
    checkNesting(depth, what);
    const element = elementOf(value);
    if (element) addShape({ element, cells: FLAT, extents: [value.length] }, what);
    else if (Array.isArray(value)) for (const item of value) measure(item, what, depth + 1);
    else if (value instanceof Texture) addShape(contentsOf(value, what).shape, what);
    else if (value instanceof Input) measure(value.value, what, depth + 1);
    else if (isImage(value)) addShape(pixelsOf(value, what).shape, what);
  };
  for (const [name, value] of constants) measure(value, `the constant \`${name}\``, 1);
  if (!fitsHeap(16 * total.numbers))
    throw failure(
      'GPURS_LIMIT',
      `the kernel is too large to store: its ${total.numbers} numbers would not fit the heap`,
    );
}

/**
 * @param {number} number
 * @returns {any}
 */
function encodeNumber(number) {
  if (Number.isFinite(number) && !Object.is(number, -0)) return number;
  return { $type: 'Number', value: number === 0 ? '-0' : String(number) };
}

class Encoder {
  /** Whether it has written something that only format version 3 has. */
  needsVersion3 = false;

  /**
   * @param {any} value
   * @param {boolean} [keepsObjects] Only a kernel in `dev` mode can read an object, and any other may well be cyclic.
   * @returns {any}
   */
  encode(value, keepsObjects = false, depth = 1) {
    if (typeof value === 'number') return encodeNumber(value);
    if (typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value !== 'object' || value === null) return null;
    checkNesting(depth, 'a constant');
    const inner = (/** @type {unknown} */ item) => this.encode(item, keepsObjects, depth + 1);
    const element = elementOf(value);
    if (element) return { $type: element.name, value: Array.from(value, encodeNumber) };
    if (Array.isArray(value)) return Array.from(value, inner);
    if (value instanceof Texture) return this.#texture(value);
    if (value instanceof Input) {
      this.needsVersion3 ||= value.size.length > 3;
      return { $type: 'Input', value: inner(value.value), size: Array.from(value.size) };
    }
    if (isImage(value)) return this.#image(pixelsOf(value, 'an image among the constants'));
    if (!keepsObjects || !isPlainObject(value)) return null;
    this.needsVersion3 = true;
    return { $type: 'Object', value: Object.entries(value).map(inner) };
  }

  /**
   * A texture is stored as the value that a kernel reads in the same way.
   * @param {Texture} texture
   */
  #texture(texture) {
    const { values, shape } = readTexture(texture, 'a texture among the constants');
    if (shape.cells === FLAT) return this.encode(new Input(values, shape.extents.toReversed()));
    if (shape.cells !== PIXELS) return this.encode(nest(values, shape.extents));
    if (shape.extents.length === 3) return this.#image({ values, shape });
    const [count, ...extents] = shape.extents;
    const length = product(extents);
    return Array.from({ length: count }, (_, index) =>
      this.#image({ values: values.subarray(index * length, (index + 1) * length), shape: { ...shape, extents } }),
    );
  }

  /** @param {import('./images').Pixels} pixels */
  #image(pixels) {
    const { element, extents } = pixels.shape;
    this.needsVersion3 ||= element.code !== ELEMENTS.Uint8Array.code;
    return { width: extents[1], height: extents[0], data: this.encode(toRgba(pixels, element).values) };
  }
}

/**
 * @param {any} value
 * @returns {any}
 */
function decode(value) {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map(decode);
  if (value.$type === undefined) return isImage(value) ? { ...value, data: decode(value.data) } : value;
  const [element, contents] = [elementNamed(value.$type), decode(value.value)];
  if (value.$type === 'Number' && (contents === '-0' || String(Number(contents)) === String(contents)))
    return Number(contents);
  if (value.$type === 'Input') return new Input(contents, value.size);
  const isField = (/** @type {any} */ entry) => Array.isArray(entry) && typeof entry[0] === 'string';
  if (value.$type === 'Object' && Array.isArray(contents) && contents.every(isField))
    return Object.fromEntries(contents);
  if (!element || !Array.isArray(contents) || contents.some((item) => typeof item !== 'number'))
    throw badArgument(`the kernel JSON has a damaged value of type ${describe(value.$type)}`);
  return /** @type {any} */ (element.Type).from(contents);
}

/**
 * Refuses what would make JavaScript itself throw, in any code that walks a value or converts it.
 * @param {any} value
 * @param {string} what
 */
function checkValue(value, what, depth = 1) {
  if (typeof value !== 'object' || value === null) return;
  if (ArrayBuffer.isView(value) || value instanceof Input || value instanceof Texture) return;
  checkNesting(depth, what);
  if (Object.hasOwn(value, 'toString') && typeof value.toString !== 'function')
    throw badArgument(`${what} in the kernel JSON is damaged: it holds an object with a field \`toString\``);
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkValue(item, what, depth + 1);
}

module.exports = { Encoder, checkStorable, checkValue, decode };
