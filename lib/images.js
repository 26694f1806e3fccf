'use strict';
// RGBA pixels, top row first, as image libraries hold them.
const { allocate, checkAttached, isArray, typedArrayClass } = require('./arrays');
const { badArgument, describe } = require('./errors');

/** @typedef {{ width: number, height: number, data: ArrayLike<number> }} Image */

/**
 * @param {any} value
 * @returns {value is Image}
 */
function isImage(value) {
  return typeof value === 'object' && value !== null && 'data' in value && 'width' in value && 'height' in value;
}

/**
 * @param {Image} image
 * @param {string} what
 * @returns {import('./arrays').Flat}
 */
function flattenImage({ width, height, data }, what) {
  const Type = typedArrayClass(data);
  if (!isArray(data) || (Type && Type !== Uint8Array && Type !== Uint8ClampedArray)) {
    throw badArgument(`the data of ${what} is ${describe(data)}, not bytes`);
  }
  const values = Type ? /** @type {Uint8Array} */ (data) : Uint8ClampedArray.from(data);
  checkAttached(values, what);
  if (
    ![width, height].every((extent) => Number.isInteger(extent) && extent >= 0) ||
    values.length !== 4 * width * height
  ) {
    throw badArgument(
      `${what} has ${values.length} bytes, which is not RGBA for ${describe(width)} x ${describe(height)} pixels`,
    );
  }
  return { values, extents: [height, width, 4] };
}

/**
 * @param {Image[]} images
 * @param {string} what
 * @returns {import('./arrays').Flat}
 */
function flattenImages(images, what) {
  const { values: first, extents } = flattenImage(images[0], `${what}[0]`);
  const values = allocate(Uint8Array, images.length * first.length, what);
  for (const [index, image] of images.entries()) {
    if (!isImage(image) || image.height !== extents[0] || image.width !== extents[1]) {
      throw badArgument(`${what}[${index}] is not an image of the same size as the first`);
    }
    values.set(flattenImage(image, `${what}[${index}]`).values, index * first.length);
  }
  return { values, extents: [images.length, ...extents] };
}

/**
 * @template {Uint8Array | Uint8ClampedArray} T
 * @param {T} pixels
 * @param {number} width
 * @param {number} height
 */
function flipPixels(pixels, width, height) {
  const [flipped, stride] = [new Uint8ClampedArray(pixels.length), 4 * width];
  for (let row = 0; row < height; row++)
    flipped.set(pixels.subarray(row * stride, (row + 1) * stride), (height - 1 - row) * stride);
  return flipped;
}

/**
 * The numbers that a kernel sees: bottom row first, from 0 to 1.
 * @param {Image} image
 * @param {string} what
 */
function channelsOf(image, what) {
  const { values } = flattenImage(image, what);
  return Float32Array.from(
    flipPixels(/** @type {Uint8Array} */ (values), image.width, image.height),
    (byte) => byte / 255,
  );
}

module.exports = { channelsOf, flattenImage, flattenImages, flipPixels, isImage };
