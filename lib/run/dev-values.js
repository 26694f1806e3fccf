'use strict';
// What a kernel sees of its inputs in `dev` mode.
const { ELEMENTS, elementOf, isArray } = require('../data/arrays');
const { asKernelSees, isImage, pixelsOf } = require('../data/images');
const { Input } = require('../data/input');
const { nest } = require('../data/nest');
const { PIXELS, VECTORS } = require('../data/shapes');
const { Texture, readTexture } = require('../data/texture');
const { describe, failure } = require('../errors');

/** @typedef {(name: string, index: number, length: number) => void} OnFault Gets each index that is out of range. */

/**
 * Lets the innermost arrays answer to `r`, `g`, `b` and `a`.
 * @param {any} cells
 */
function withChannelNames(cells) {
  if (Array.isArray(cells)) cells.forEach(withChannelNames);
  else Object.assign(cells, { r: cells[0], g: cells[1], b: cells[2], a: cells[3] });
  return cells;
}

/**
 * What a kernel indexes, for flat numbers with a shape.
 * @param {{ values: import('../data/arrays').TypedArray, shape: import('../data/shapes').Shape }} stored
 */
function plainOfStored(stored) {
  const { values, shape } = stored.shape.cells === PIXELS ? asKernelSees(stored, ELEMENTS.Float64Array) : stored;
  const nested = nest(values, shape.extents);
  return shape.cells === VECTORS ? withChannelNames(nested) : nested;
}

/**
 * What a kernel indexes, for values that are not arrays in JavaScript.
 * @param {any} value
 * @returns {any}
 */
function toPlain(value) {
  if (value instanceof Texture) return plainOfStored(readTexture(value, 'a texture'));
  if (value instanceof Input) return value.toArray();
  if (Array.isArray(value) && isImage(value[0])) return value.map(toPlain);
  return isImage(value) ? plainOfStored(pixelsOf(value, 'an image')) : value;
}

/** @type {WeakMap<object, { array: any, name: string }>} */
const watched = new WeakMap();

/**
 * An array that reports the indices that are out of its range, at any depth.
 * @param {any} array
 * @param {string} name
 * @param {OnFault} onFault
 * @returns {any}
 */
function watch(array, name, onFault) {
  if (!isArray(array)) return array;
  const proxy = new Proxy(array, {
    get(_, key) {
      if (key === Symbol.iterator) return () => Array.from(array, (item) => watch(item, name, onFault)).values();
      if (typeof key === 'symbol' || String(Number(key)) !== key) return array[/** @type {any} */ (key)];
      const index = Math.trunc(Number(key));
      if (!(index >= 0 && index < array.length)) onFault(name, index, array.length);
      return watch(array[index], name, onFault);
    },
  });
  watched.set(proxy, { array, name });
  return proxy;
}

/**
 * Runs `work` with an `Atomics` for which an index out of range does nothing. The kernel is the
 * user's own function, so the global is the only way to reach it.
 * @param {OnFault | null} onFault
 * @param {() => void} work
 */
function withLenientAtomics(onFault, work) {
  const real = /** @type {any} */ (Atomics);
  const lenient =
    (/** @type {string} */ method) =>
    (/** @type {any} */ given, /** @type {number} */ position, /** @type {number[]} */ ...operands) => {
      const [{ array, name }, index] = [
        watched.get(given) ?? { array: given, name: 'the array' },
        Math.trunc(position),
      ];
      if (index >= 0 && index < array.length) return real[method](array, index, ...operands);
      onFault?.(name, index, array.length);
      return method === 'store' ? Math.trunc(operands[0]) || 0 : 0;
    };
  const methods = ['add', 'sub', 'and', 'or', 'xor', 'load', 'store', 'exchange', 'compareExchange'];
  globalThis.Atomics = Object.assign(
    Object.create(real),
    Object.fromEntries(methods.map((method) => [method, lenient(method)])),
  );
  try {
    work();
  } finally {
    globalThis.Atomics = real;
  }
}

/**
 * `this.atomicAdd` and its kin.
 * @param {OnFault | null} onFault
 */
function scatters(onFault) {
  /** @param {(a: number, b: number) => number} combine */
  const scatter =
    (combine) => (/** @type {any} */ given, /** @type {number} */ position, /** @type {number} */ value) => {
      const [{ array, name }, index] = [
        watched.get(given) ?? { array: given, name: 'the array' },
        Math.trunc(position),
      ];
      const element = elementOf(array);
      if (!element || element.size < 4)
        throw failure(
          'GPURS_COMPILE',
          `\`this.atomicAdd\` and its kin cannot take ${describe(array)}. Pass an Int32Array, a Uint32Array, a Float32Array or a Float64Array`,
        );
      if (index >= 0 && index < array.length) array[index] = combine(array[index], new element.Type([value])[0]);
      else onFault?.(name, index, array.length);
    };
  return { atomicAdd: scatter((a, b) => a + b), atomicMin: scatter(Math.min), atomicMax: scatter(Math.max) };
}

/** @typedef {{ x: number, y: number, z: number }} Thread */

/** @param {Thread} thread */
const inCell = ({ x, y, z }) => `in the cell x = ${x}, y = ${y}, z = ${z}`;

/**
 * Gives what the kernel has thrown a code and its cell. JavaScript's own errors stay as they are.
 * @param {any} error
 * @param {Thread} thread
 * @param {import('../data/reach').Reach} reach
 */
function asThrown(error, thread, { kernel }) {
  if (typeof error !== 'object' || error === null)
    return failure('GPURS_THROWN', `${String(error)}, ${inCell(thread)}`);
  const isJavaScripts =
    ['ReferenceError', 'TypeError'].includes(error.name) && !kernel.mentions?.outer.includes(error.name);
  if (error.code !== undefined || isJavaScripts || !Object.isExtensible(error)) return error;
  return Object.assign(error, { code: 'GPURS_THROWN', message: `${error.message}, ${inCell(thread)}` });
}

/**
 * @param {Thread} thread
 * @returns {OnFault}
 */
const boundsError = (thread) => (name, index, length) => {
  throw failure(
    'GPURS_BOUNDS',
    `the index ${index} is out of range for \`${name}\`, which has length ${length} there, ${inCell(thread)}`,
  );
};

module.exports = { asThrown, boundsError, plainOfStored, scatters, toPlain, watch, withLenientAtomics };
