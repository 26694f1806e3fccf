'use strict';
// The helpers of gpu.js that programs call.
const os = require('node:os');
const { ELEMENTS, isArray } = require('../data/arrays');
const { flatten } = require('../data/flatten');
const { flipped } = require('../data/images');
const { getDimensions, getVariableType } = require('../data/kinds');
const { split } = require('../data/nest');
const { PIXELS } = require('../data/shapes');
const { nameIn, parametersOf, textOf } = require('../data/sources');
const { badArgument, describe } = require('../errors');
const { warnDeprecated } = require('./legacy');

/**
 * @param {Uint8Array | Uint8ClampedArray} values
 * @param {number} width
 * @param {number} height
 */
function flipPixels(values, width, height) {
  return flipped({
    values,
    shape: { element: ELEMENTS.Uint8ClampedArray, cells: PIXELS, extents: [height, width, 4] },
  });
}

/**
 * @param {ArrayLike<any>} array
 * @param {import('../data/arrays').TypedArray} target
 */
function flattenTo(array, target) {
  target.set(flatten(array, 'the array', ELEMENTS.Float64Array).values);
}

/**
 * A copy of plain objects and arrays, all the way down.
 * @param {any} value
 * @returns {any}
 */
function clone(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (isArray(value)) return /** @type {any} */ (value).map(clone);
  return Object.setPrototypeOf(
    Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clone(item)])),
    Object.getPrototypeOf(value),
  );
}

/** @param {Function} reference `() => name`, which gives `name` as a minifier has left it. */
function getMinifySafeName(reference) {
  const name = /(?:=>|\breturn\b)[\s(]*(?:[\w$]+\.)*([\p{ID_Continue}$]+)[\s;)}]*$/u.exec(String(reference))?.[1];
  if (!name) throw badArgument('Unrecognized function type. Please use `() => yourFunctionVariableHere`');
  return name;
}

/**
 * The same function under another name, so that a kernel map can hold it twice.
 * @param {string} name
 * @param {unknown} source
 */
function alias(name, source) {
  if (!/^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name))
    throw badArgument(`an alias must be an identifier, not ${describe(name)}`);
  const text = textOf(source, 'the aliased function');
  const renamed = nameIn(text) !== null || /^\s*function\b/.test(text);
  const names = parametersOf(text).names.map((_, index) => `argument${index}`);
  return new Function(
    `return function ${name}${renamed ? text.slice(text.indexOf('(')) : `(${names}) { return (${text}\n)(${names}); }`}`,
  )();
}

const utils = {
  clone,
  flatten2dArrayTo: flattenTo,
  flatten3dArrayTo: flattenTo,
  flatten4dArrayTo: flattenTo,
  flattenTo,
  flipPixels,
  getArgumentNamesFromString: (/** @type {string} */ source) => [...parametersOf(source).names],
  getDimensions,
  getFunctionBodyFromString: (/** @type {string} */ source) =>
    source.slice(source.indexOf('{') + 1, source.lastIndexOf('}')),
  getFunctionNameFromString: nameIn,
  getMinifySafeName,
  getSystemEndianness: os.endianness,
  getVariableType,
  isArray,
  isFunction: (/** @type {unknown} */ value) => typeof value === 'function',
  isFunctionString: (/** @type {unknown} */ value) => typeof value === 'string' && /^\s*function\b/i.test(value),
  roundTo: (/** @type {number} */ number, /** @type {number} */ step) => Math.ceil(number / step) * step,
  splitArray: (/** @type {any} */ array, /** @type {number} */ size) => split(array, size),
  systemEndianness: os.endianness,
  warnDeprecated,
};

module.exports = { alias, utils };
