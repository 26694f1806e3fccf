'use strict';
// The helpers of gpu.js that programs call.
const os = require('node:os');
const { flatten, isArray, split } = require('./arrays');
const { badArgument, describe } = require('./errors');
const { nameIn, parametersOf, textOf } = require('./functions');
const { flipPixels, isImage } = require('./images');
const { Input } = require('./input');
const { warnDeprecated } = require('./legacy');
const { Texture } = require('./texture');

/**
 * @param {unknown} value
 * @param {boolean} [strictIntegers]
 */
function getVariableType(value, strictIntegers) {
  if (typeof value === 'number') return strictIntegers && Number.isInteger(value) ? 'Integer' : 'Float';
  if (typeof value === 'boolean') return 'Boolean';
  if (isArray(value)) return 'Array';
  if (value instanceof Input) return 'Input';
  if (value instanceof Texture) return value.type;
  return isImage(value) ? 'ImageData' : 'Unknown';
}

/**
 * Innermost first.
 * @param {unknown} value
 * @param {boolean} [pad] Whether to make it three long.
 */
function getDimensions(value, pad) {
  const dimensions = Array.from(value instanceof Texture ? value.output : value instanceof Input ? value.size : []);
  for (let inner = value; isArray(inner) && dimensions.length < 8; inner = inner[0]) dimensions.unshift(inner.length);
  if (dimensions.length === 0) throw badArgument(`Unknown dimensions of ${describe(value)}`);
  while (pad && dimensions.length < 3) dimensions.push(1);
  return Int32Array.from(dimensions);
}

/**
 * @param {ArrayLike<any>} array
 * @param {import('./arrays').TypedArray} target
 */
function flattenTo(array, target) {
  target.set(flatten(array, 'the array', Float64Array).values);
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
  splitArray: split,
  systemEndianness: os.endianness,
  warnDeprecated,
};

module.exports = { alias, getDimensions, getVariableType, utils };
