'use strict';
// Arrays that one call has used for its copies, kept so that the next pays for no fresh pages.
const { allocate } = require('./arrays');

/** @typedef {import('./arrays').TypedArray} TypedArray */

const MAX_BYTES = 32 << 20;
const MAX_COUNT = 16;

/** @type {TypedArray[]} Oldest first. */
const spares = [];
let spareBytes = 0;

/**
 * An array with any contents.
 * @param {import('./arrays').Element} kind
 * @param {number} length
 * @param {string} what
 */
function takeSpare(kind, length, what) {
  for (let index = spares.length - 1; index >= 0; index--) {
    const spare = spares[index];
    if (spare.length !== length || spare.constructor !== kind.Type) continue;
    spares.copyWithin(index, index + 1).pop();
    spareBytes -= spare.byteLength;
    return spare;
  }
  return allocate(kind, length, what);
}

/** @param {TypedArray} array One from `takeSpare`, which nothing uses any more. */
function giveBackSpare(array) {
  if (array.byteLength > MAX_BYTES) return;
  spares.push(array);
  spareBytes += array.byteLength;
  while (spares.length > MAX_COUNT || spareBytes > MAX_BYTES) spareBytes -= spares.shift()?.byteLength ?? 0;
}

module.exports = { giveBackSpare, takeSpare };
