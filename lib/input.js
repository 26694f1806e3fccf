'use strict';
const { isArray, split } = require('./arrays');
const { badArgument, describe } = require('./errors');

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
    extentsOf(this, 'Input');
  }

  toArray() {
    const [length, ...outer] = extentsOf(this, 'Input').reverse();
    if (outer.length === 0) return this.value;
    const rows = split(
      Array.isArray(this.value) ? Float32Array.from(this.value) : /** @type {any} */ (this.value),
      length,
    );
    return outer.length === 1 ? rows : split(rows, outer[0]);
  }
}

/**
 * Outermost first. The fields are public and may have changed, so they are checked at each use.
 * @param {Input} input
 * @param {string} what
 * @returns {number[]}
 */
function extentsOf({ value, size }, what) {
  if (!isArray(value)) throw badArgument(`${what} holds ${describe(value)}, not an array of numbers`);
  // gpu.js reads a trailing 0 as an axis that is not there.
  const dimensions = isArray(size)
    ? Array.from(size).filter((extent, axis) => extent !== 0 || axis === 0 || value.length === 0)
    : [];
  if (
    dimensions.length < 1 ||
    dimensions.length > 3 ||
    !dimensions.every((extent) => Number.isInteger(extent) && extent >= 0)
  ) {
    throw badArgument(
      `the size of ${what} must be [width], [width, height] or [width, height, depth], in whole numbers`,
    );
  }
  const count = dimensions.reduce((product, extent) => product * extent);
  if (value.length !== count) {
    throw badArgument(
      `${what} size ${value.length} does not match ${dimensions.join(' * ')}${dimensions.length > 1 ? ` = ${count}` : ''}`,
    );
  }
  return dimensions.reverse();
}

/** @param {ConstructorParameters<typeof Input>} args */
function input(...args) {
  return new Input(...args);
}

module.exports = { Input, extentsOf, input, toDimensions };
