'use strict';
// The type and the size of a value, found without reading its contents.
const { badArgument, describe } = require('../errors');
const { isArray } = require('./arrays');
const { isImage } = require('./images');
const { Input } = require('./input');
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
 * Whether it is what `{}` makes, in any realm.
 * @param {object} value
 */
function isPlainObject(value) {
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
}

module.exports = { getDimensions, getVariableType, isPlainObject };
