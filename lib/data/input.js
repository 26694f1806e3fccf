'use strict';
const { badArgument, describe } = require('../errors');
const { isArray, product } = require('./arrays');
const { MAX_RANK } = require('./flatten');
const { split } = require('./nest');

/**
 * `[width, height, depth]` from any form that a size may take.
 * @param {any} size
 * @returns {any}
 */
function toDimensions(size) {
  if (typeof size !== 'object' || size === null || Array.isArray(size)) return size;
  if (isArray(size)) return Array.from(size);
  return [size.x, size.y, size.z].slice(0, size.z !== undefined ? 3 : size.y !== undefined ? 2 : 1);
}

/**
 * The extents, outermost first, of a size that users give innermost first.
 * @param {unknown} size
 * @param {number} length How many elements there are.
 * @param {string} what
 * @returns {number[]}
 */
function checkedExtents(size, length, what) {
  // gpu.js reads a trailing 0 as an axis that is not there.
  const isAxis = (/** @type {unknown} */ extent, /** @type {number} */ axis) =>
    extent !== 0 || axis === 0 || length === 0;
  const dimensions = isArray(size) ? Array.from(size).filter(isAxis) : [];
  const areWhole = dimensions.every((extent) => Number.isInteger(extent) && extent >= 0);
  if (dimensions.length < 1 || dimensions.length > MAX_RANK || !areWhole)
    throw badArgument(`the size of ${what} must be 1 to ${MAX_RANK} whole numbers, as in [width, height]`);
  const count = product(dimensions);
  if (length !== count) {
    const total = dimensions.length > 1 ? ` = ${count}` : '';
    throw badArgument(`${what} size ${length} does not match ${dimensions.join(' * ')}${total}`);
  }
  return dimensions.reverse();
}

/** Flat values with a size, which a kernel indexes like nested arrays. */
class Input {
  /**
   * @param {ArrayLike<number>} value
   * @param {ArrayLike<number> | { x: number, y?: number, z?: number }} size
   */
  constructor(value, size) {
    /** @type {ArrayLike<number>} */
    this.value = value;
    /** @type {number[]} */
    this.size = toDimensions(size);
    contentsOfInput(this, 'Input');
  }

  /** @param {{ flat?: boolean }} [settings] */
  toArray(settings) {
    const { value, extents } = contentsOfInput(this, 'Input');
    if (extents.length === 1) return value;
    /** @type {any} */
    let result = Array.isArray(value) ? Float32Array.from(value) : value;
    if (settings?.flat) return result;
    for (let axis = extents.length - 1; axis > 0; axis--) result = split(result, extents[axis]);
    return result;
  }
}

/**
 * The fields are public and may have changed, so they are checked at each use.
 * @param {Input} input
 * @param {string} what
 */
function contentsOfInput({ value, size }, what) {
  if (!isArray(value)) throw badArgument(`${what} holds ${describe(value)}, not an array of numbers`);
  return { value, extents: checkedExtents(size, value.length, what) };
}

/** @param {ConstructorParameters<typeof Input>} args */
function input(...args) {
  return new Input(...args);
}

module.exports = { Input, checkedExtents, contentsOfInput, input, toDimensions };
